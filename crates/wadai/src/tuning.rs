//! Fine-tuning: a run that starts from the words, tables and weights of another.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;
use wadai_corpus::{Encoder, Split, WordId};
use wadai_models::{History, TrainSettings};

use crate::material::Material;
use crate::prepare::Preparer;
use crate::seen::Seen;
use crate::store::settings_of;
use crate::{Compute, Error, Overrides, Progress, Result, Run, Settings};

impl Settings {
    /// The defaults for training on from `run`, a folder or a name on the [hub](crate::hub). The model, its
    /// sizes and its objective are the run's. The data's options, the seed and the optimiser start afresh.
    pub fn starting_from(run: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { from: Some(run.as_ref().to_owned()), ..settings_of(run.as_ref())?.inherited() })
    }

    fn inherited(&self) -> Self {
        let mut settings = Self {
            hidden: self.hidden,
            corpus: self.corpus.clone(),
            topics: self.topics.clone(),
            lexicon: self.lexicon,
            pmi_drifter: self.pmi_drifter,
            ..Self::new(self.model)
        };
        settings.training = TrainSettings { objective: self.training.objective, ..settings.training };
        // The lexicon has not counted the new dialogues, so none needs to be held out of it.
        settings.pmi_drifter.folds = 1;
        settings.without_unused()
    }

    /// `keys` over those defaults. A conflict is named here, before it makes some other setting look wrong.
    pub(crate) fn tuning(run: &Path, keys: &Overrides) -> Result<Self> {
        let base = Self::starting_from(run)?;
        let settings = keys.over(&base)?;
        settings.require_suits(run, &base).map(|()| settings)
    }

    /// Refuses those of these that the weights and tables of `run`, with its `base` settings, cannot follow.
    fn require_suits(&self, run: &Path, base: &Self) -> Result<()> {
        let Self { model, hidden, vectors, mut topics, mut lexicon, pmi_drifter, .. } = base.inherited();
        (topics.topic_share, lexicon.predicted_words) =
            (self.topics.topic_share, self.lexicon.predicted_words);
        let conflicts =
            self.changes_from(&Self { model, hidden, vectors, topics, lexicon, pmi_drifter, ..self.clone() });
        if conflicts.is_empty() { Ok(()) } else { Err(Error::Unsuited { path: run.to_owned(), conflicts }) }
    }
}

impl Run {
    /// The run at `from`, ready for its first step on other dialogues. Its words keep their ids, so its tables,
    /// which are counted from more text than a small corpus has, serve as they are.
    pub(crate) fn for_tuning(
        from: &Path,
        compute: &Compute,
        material: &mut Material,
        settings: &Settings,
        report: &mut dyn FnMut(Progress),
    ) -> Result<Self> {
        let Self { preparer: base, model, seen, .. } = Self::load(from)?;
        settings.require_suits(from, &base.settings)?;
        let (corpus, own) = (material.corpus, material.encoder(settings)?);
        let [theirs, ours] = [&base.encoder, own].map(Encoder::tokenizer);
        if theirs != ours {
            let conflict =
                format!("its text is \"{theirs}\" and this is \"{ours}\"; see --language and --dictionary");
            return Err(Error::Unsuited { path: from.to_owned(), conflicts: vec![conflict] });
        }
        let encoder = joined(&base.encoder, own).map_err(Error::file(from))?;
        let [known, words] = [&base.encoder, &encoder].map(|encoder| encoder.vocabulary().len());
        report(Progress::Inherited { tokenizer: ours, words, new_words: words - known });
        Ok(Self {
            preparer: Preparer { settings: settings.clone(), encoder, ..base },
            model: compute.place(model.with_more_words(words - known, settings.seed)?)?,
            reverse: None,
            history: History::default(),
            data: Some(corpus.path().to_owned()),
            background: corpus.split(Split::Train)[0].background.clone(),
            seen: Seen::new(corpus).and(&seen),
        })
    }
}

/// The part of a stored encoder that says how rare each word is.
#[derive(Serialize, Deserialize)]
struct Counts {
    passages: u64,
    passages_with: Vec<u64>,
}

/// `own`, with the words of `base` first and the counts of both.
fn joined(base: &Encoder, own: &Encoder) -> std::result::Result<Encoder, Box<dyn std::error::Error>> {
    let mut stored = serde_json::to_value(own)?;
    let more = Counts::deserialize(&stored["idf"])?;
    let mut counts = Counts::deserialize(&serde_json::to_value(base)?["idf"])?;
    let mut words = Vec::from_iter(base.vocabulary().words().map(|(_, word)| word));
    counts.passages += more.passages;
    for ((_, word), count) in own.vocabulary().words().zip(more.passages_with) {
        match base.vocabulary().id(word) {
            Some(id) => counts.passages_with[id.index() - WordId::SPECIAL_COUNT] += count,
            None => {
                words.push(word);
                counts.passages_with.push(count);
            }
        }
    }
    (stored["vocabulary"], stored["idf"]) = (json!(words), json!(counts));
    Ok(Encoder::from_json(&serde_json::to_vec(&stored)?, || Ok(own.dictionary_bytes().unwrap_or_default()))?)
}
