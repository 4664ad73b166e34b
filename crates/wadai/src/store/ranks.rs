//! Training in a group, whose leader alone has the folder.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use wadai_corpus::Corpus;
use wadai_models::{Group, History, Model};

use super::files::{self, Source};
use super::manifest::Manifest;
use super::{DICTIONARY, ENCODER, FACTS, LEXICON, MANIFEST, NEIGHBOURS, TRAINED_ON};
use crate::material::Examples;
use crate::run::Speaker;
use crate::{Compute, Error, Result, Run};

/// What the other members get from the leader, so that they need not prepare, or see its folder.
const SENT: [&str; 7] = [MANIFEST, ENCODER, DICTIONARY, NEIGHBOURS, LEXICON, TRAINED_ON, FACTS];

/// Tells the others whether there is training to do, and if so sends them the run in `folder`.
pub(super) fn send(group: &dyn Group, folder: &Path, manifest: &Manifest, run: &Run) -> Result<()> {
    if group.size() > 1 && group.any(!run.history.finished) {
        for name in SENT {
            let exists = name == MANIFEST || manifest.lists(name);
            group.share(if exists { files::read(&folder.join(name), Ok)? } else { Vec::new() });
        }
    }
    Ok(())
}

fn receive(group: &dyn Group) -> Option<[Vec<u8>; SENT.len()]> {
    group.any(false).then(|| SENT.map(|_| group.share(Vec::new())))
}

/// Whether any member was asked to stop. All ask this after each piece of training.
pub(super) fn must_stop(group: &dyn Group, stop: &AtomicBool) -> bool {
    group.any(stop.load(Ordering::Relaxed))
}

impl Run {
    /// Takes this member's share of the training that the leader of `group` runs with
    /// [`RunFolder::lead`](crate::RunFolder::lead), on its own copy of the `corpus`. It writes nothing. When
    /// `stop` is set, the whole group stops.
    pub fn assist(group: &dyn Group, compute: &Compute, corpus: &Corpus, stop: &AtomicBool) -> Result<()> {
        let Some(files) = receive(group) else { return Ok(()) };
        let source = Source::Bytes(SENT.into_iter().zip(files.iter().map(Vec::as_slice)).collect());
        let manifest = source.read(MANIFEST, Manifest::parse)?;
        // The weights come from the leader on joining.
        let untrained = || {
            Ok((
                History::default(),
                Speaker::new(&manifest.settings, manifest.network, |network| Ok(Model::zeros(network)?))?,
            ))
        };
        let mut run = Self::assemble(&manifest, &source, untrained)?.on(compute)?;
        if run.change_in(corpus).is_some() {
            return Err(Error::file(corpus.path())("these dialogues or their facts are not those of rank 0"));
        }
        let examples = Examples::of(&run, corpus);
        run.with_training(group, &examples, |training, group| {
            training.join(group)?;
            while training.advance()?.is_some() && !must_stop(group, stop) {}
            Ok(())
        })
    }
}
