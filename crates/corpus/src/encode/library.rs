//! The documents of some dialogues, each analysed once.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Encoder, Facts, distinct};
use crate::{Dialogue, Document};

pub(super) struct Library<'a> {
    backgrounds: FxHashMap<&'a Document, Arc<Facts>>,
    /// By document and background. Each points to its background rather than copying it.
    documents: FxHashMap<(&'a Document, &'a Document), Arc<Facts>>,
}

impl<'a> Library<'a> {
    pub fn new(dialogues: &'a [Dialogue], encoder: &Encoder) -> Self {
        let backgrounds = dialogues.iter().map(|dialogue| &dialogue.background);
        let backgrounds: FxHashMap<_, _> = distinct(backgrounds.filter(|document| !document.is_empty()))
            .into_par_iter()
            .map(|document| (document, Arc::new(Facts::new(document, None, encoder))))
            .collect();
        let pairs = dialogues
            .iter()
            .flat_map(|dialogue| dialogue.documents().map(|document| (document, &dialogue.background)));
        let documents = distinct(pairs)
            .into_par_iter()
            .map(|pair| (pair, Arc::new(Facts::new(pair.0, backgrounds.get(pair.1), encoder))))
            .collect();
        Self { backgrounds, documents }
    }

    pub fn facts(&self, document: &'a Document, background: &'a Document) -> &Arc<Facts> {
        &self.documents[&(document, background)]
    }

    /// Every analysis, in no fixed order.
    pub fn all(&self) -> impl Iterator<Item = &Facts> {
        self.backgrounds.values().chain(self.documents.values()).map(Arc::as_ref)
    }
}
