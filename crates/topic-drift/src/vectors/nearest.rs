//! The words nearest to one word, among vectors in memory or in a file.

use std::path::Path;

use wadai_corpus::WordId;

use super::WordVectors;
use super::file::{BrokenWords, FileReport, VectorFile};
use super::read::fold;
use crate::Error;

/// What [`nearest_in_file`] found.
#[derive(Clone, Debug, PartialEq)]
pub struct Nearest {
    /// The word asked for, as the file spells it.
    pub word: String,
    /// Other words of the file with their cosines, nearest first.
    pub neighbours: Vec<(String, f32)>,
    /// What the file held.
    pub report: FileReport,
}

impl WordVectors {
    /// The `count` other words nearest to `word` with their cosines, nearest first. Ties go to the lower
    /// id. A word with no vector has no neighbours and is nobody's.
    ///
    /// To ask about every word, [`Neighbours`](crate::Neighbours) is much faster.
    pub fn nearest(&self, word: WordId, count: usize) -> Vec<(WordId, f32)> {
        let Some(mut ranking) = self.get(word).and_then(|vector| Ranking::around(vector, count)) else {
            return Vec::new();
        };
        for other in self.words().filter(|&other| other != word) {
            ranking.offer(self.get(other).unwrap_or_default(), || other);
        }
        ranking.finish()
    }
}

/// The `count` words nearest to `word` in a file that [`WordVectors::read`] reads. Ties go to the earlier row.
///
/// The word's vector is that of the first row spelt the same, or else of the first that is the same after
/// NFKC and lowercasing. If there is none, or it is all zeros, the error is [`Error::WordAbsent`].
///
/// The file is streamed twice, so it cannot be a pipe, and memory does not grow with its size.
pub fn nearest_in_file(
    path: impl AsRef<Path>,
    word: &str,
    count: usize,
    broken_words: BrokenWords,
) -> Result<Nearest, Error> {
    let path = path.as_ref();
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(Error::NotAFile { path: path.into() });
    }
    let absent = || Error::WordAbsent { path: path.into(), word: word.into() };
    let (word, mut vector) = find(VectorFile::open(path, broken_words)?, word)?.ok_or_else(absent)?;
    let mut ranking = Ranking::around(&vector, count).ok_or_else(absent)?;

    let mut file = VectorFile::open(path, broken_words)?;
    while let Some(other) = file.next_word()? {
        if other != word {
            file.fill(&mut vector)?;
            ranking.offer(&vector, || file.word().to_owned());
        }
    }
    Ok(Nearest { word, neighbours: ranking.finish(), report: file.into_report() })
}

/// The spelling and vector of the row that matches `wanted` best.
fn find(mut file: VectorFile, wanted: &str) -> Result<Option<(String, Vec<f32>)>, Error> {
    let (folded, mut found) = (fold(wanted), None);
    while let Some(word) = file.next_word()? {
        let is_exact = word == wanted;
        if is_exact || (found.is_none() && fold(word) == folded) {
            let (_, vector) = found.insert((word.to_owned(), vec![0.0; file.dimension()]));
            file.fill(vector)?;
        }
        if is_exact {
            break;
        }
    }
    Ok(found)
}

/// The best `count` of a stream of words, by their cosine with one vector.
struct Ranking<Word> {
    /// The vector at length 1.
    centre: Vec<f64>,
    count: usize,
    /// At most twice `count`. Words with equal cosines are in order of arrival.
    best: Vec<(Word, f32)>,
    /// A cosine that `count` words have already reached.
    floor: f32,
}

impl<Word> Ranking<Word> {
    fn around(vector: &[f32], count: usize) -> Option<Self> {
        let length = length(vector);
        let centre = vector.iter().map(|&value| f64::from(value) / length).collect();
        (length > 0.0).then_some(Self { centre, count, best: Vec::new(), floor: f32::NEG_INFINITY })
    }

    fn offer(&mut self, vector: &[f32], word: impl FnOnce() -> Word) {
        let dot: f64 = self.centre.iter().zip(vector).map(|(centre, &value)| centre * f64::from(value)).sum();
        // A vector of zeros gives NaN, which is above no floor. Adding 0 makes -0 tie with 0.
        let cosine = (dot / length(vector)) as f32 + 0.0;
        if cosine > self.floor {
            self.best.push((word(), cosine));
            if self.best.len() / 2 >= self.count {
                self.prune();
                self.floor = self.best.last().map_or(f32::INFINITY, |&(_, cosine)| cosine);
            }
        }
    }

    fn prune(&mut self) {
        self.best.sort_by(|a, b| b.1.total_cmp(&a.1));
        self.best.truncate(self.count);
    }

    fn finish(mut self) -> Vec<(Word, f32)> {
        self.prune();
        self.best
    }
}

/// The Euclidean length, in `f64`, where no square overflows or vanishes.
pub(crate) fn length<'a>(vector: impl IntoIterator<Item = &'a f32>) -> f64 {
    vector.into_iter().map(|&value| f64::from(value).powi(2)).sum::<f64>().sqrt()
}
