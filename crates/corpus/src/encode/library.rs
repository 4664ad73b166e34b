//! The documents of some dialogues, each analysed once.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Encoder, ExampleReport, Facts, distinct};
use crate::{Dialogue, Document};

/// How many analyses a [`Shelf`] keeps.
const SHELF_LEN: usize = 4;

/// The places of the dialogues that have one document and one background.
pub(super) struct Readers<'a> {
    pub document: &'a Document,
    background: &'a Document,
    pub dialogues: Vec<usize>,
}

impl<'a> Readers<'a> {
    /// In order of first use. A dialogue is among the readers of each of its documents.
    pub fn of(dialogues: &'a [Dialogue]) -> Vec<Self> {
        let (mut all, mut places) = (Vec::new(), FxHashMap::default());
        for (index, dialogue @ Dialogue { background, .. }) in dialogues.iter().enumerate() {
            for document in dialogue.documents() {
                let place = *places.entry((document, background)).or_insert_with(|| {
                    all.push(Self { document, background, dialogues: Vec::new() });
                    all.len() - 1
                });
                if all[place].dialogues.last() != Some(&index) {
                    all[place].dialogues.push(index);
                }
            }
        }
        all
    }
}

/// Holds the backgrounds, which many documents may share. A document is analysed only when its readers come
/// up, since all of a corpus's at once would take several times the memory of its text.
pub(super) struct Library<'a> {
    encoder: &'a Encoder,
    backgrounds: FxHashMap<&'a Document, Arc<Facts>>,
}

impl<'a> Library<'a> {
    pub fn new(readers: &[Readers<'a>], encoder: &'a Encoder) -> Self {
        let backgrounds = readers.iter().map(|readers| readers.background);
        let backgrounds = distinct(backgrounds.filter(|background| !background.is_empty())).into_par_iter();
        let analyse = |document: &Document| {
            let key = [document.fingerprint(), 0];
            encoder.recent.backgrounds.get_or_make(key, || Facts::new(document, None, encoder))
        };
        Self { encoder, backgrounds: backgrounds.map(|document| (document, analyse(document))).collect() }
    }

    pub fn facts(&self, &Readers { document, background, .. }: &Readers) -> Arc<Facts> {
        let analyse = || Facts::new(document, self.backgrounds.get(background), self.encoder);
        self.encoder.recent.documents.get_or_make([document, background].map(Document::fingerprint), analyse)
    }

    pub fn background_reports(&self) -> impl Iterator<Item = &ExampleReport> {
        self.backgrounds.values().map(|facts| &facts.report)
    }
}

/// The analyses that an encoder used last, so that replying to one prompt after another analyses their
/// document once. They change no result, so all are equal.
#[derive(Default)]
pub(super) struct Recent {
    /// Apart, lest the dialogues' own documents crowd out the one that they all have.
    backgrounds: Shelf,
    documents: Shelf,
}

impl Clone for Recent {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for Recent {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Recent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Recent").finish_non_exhaustive()
    }
}

/// The fingerprints of a document and its background.
type Key = [u128; 2];

/// The most recently used first.
#[derive(Default)]
struct Shelf(Mutex<VecDeque<(Key, Arc<Facts>)>>);

impl Shelf {
    fn get_or_make(&self, key: Key, make: impl FnOnce() -> Facts) -> Arc<Facts> {
        let kept = self.lock().iter().find(|(other, _)| *other == key).map(|(_, facts)| Arc::clone(facts));
        let facts = kept.unwrap_or_else(|| Arc::new(make()));
        let mut shelf = self.lock();
        shelf.retain(|(other, _)| *other != key);
        shelf.push_front((key, Arc::clone(&facts)));
        shelf.truncate(SHELF_LEN);
        facts
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<(Key, Arc<Facts>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Settings;

    #[test]
    fn a_background_outlasts_any_number_of_documents_but_not_of_backgrounds() {
        let settings = Settings { min_dialogues: 1, ..Settings::default() };
        let encoder = Encoder::fit(&[Dialogue::new(["a", "b"])], &settings).unwrap();
        let analysis = |background: &str| {
            let background = Document::new([background]);
            let dialogue =
                |own| Dialogue::new(["a"]).with_facts([format!("{own}")]).with_background(&background);
            encoder.prompts(&(0..2 * SHELF_LEN).map(dialogue).collect::<Vec<_>>());
            Arc::clone(&encoder.recent.backgrounds.lock()[0].1)
        };
        let first = analysis("a b");
        assert!(Arc::ptr_eq(&first, &analysis("a b")));
        (0..SHELF_LEN).for_each(|other| _ = analysis(&format!("b {other}")));
        assert!(!Arc::ptr_eq(&first, &analysis("a b")));
    }
}
