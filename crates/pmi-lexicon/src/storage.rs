//! The lexicon as a safetensors file of sparse rows.

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use wadai_corpus::WordId;

use crate::lexicon::Lexicon;
use crate::row::Association;

/// The file's one metadata key, whose value is the format version.
const FORMAT: &str = "wadai-pmi-lexicon";
const VERSION: &str = "1";

const ROW_LENGTHS: (&str, Dtype) = ("row_lengths", Dtype::U32);
const WORDS: (&str, Dtype) = ("words", Dtype::U32);
const PMI: (&str, Dtype) = ("pmi", Dtype::F32);

/// Why bytes could not be read as a lexicon.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// They are not a whole safetensors file, or a tensor is missing.
    #[error("the PMI lexicon is damaged: {0}")]
    Safetensors(String),
    /// They are a safetensors file of something else.
    #[error("the file is not a PMI lexicon")]
    NotALexicon,
    /// They are in another version of the format.
    #[error("the PMI lexicon has format version {0}, but this program reads version {VERSION}")]
    Version(String),
    /// Their tensors do not describe a lexicon.
    #[error("the PMI lexicon is damaged: {0}")]
    Damaged(&'static str),
}

impl Lexicon {
    /// The lexicon in safetensors format. Equal lexicons give equal bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let associations = || self.rows.iter().flat_map(|row| row.iter());
        let columns: [(_, Vec<[u8; 4]>); 3] = [
            (ROW_LENGTHS, self.rows.iter().map(|row| (row.len() as u32).to_le_bytes()).collect()),
            (WORDS, associations().map(|association| association.word.0.to_le_bytes()).collect()),
            (PMI, associations().map(|association| association.pmi.to_le_bytes()).collect()),
        ];
        let tensors = columns.iter().map(|&((name, dtype), ref values)| {
            let tensor = TensorView::new(dtype, vec![values.len()], values.as_flattened());
            (name, tensor.expect("the shape is the number of values"))
        });
        safetensors::serialize(tensors, Some([(FORMAT.into(), VERSION.into())].into()))
            .expect("three tensors make a small, valid header")
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote, checking its version, sizes, ids and values.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        check_version(bytes)?;
        let file = SafeTensors::deserialize(bytes).map_err(unreadable)?;
        let lengths = column(&file, ROW_LENGTHS)?.iter().map(|&length| u32::from_le_bytes(length));
        let (words, pmi) = (column(&file, WORDS)?, column(&file, PMI)?);
        if lengths.clone().map(u64::from).sum::<u64>() != words.len() as u64 || words.len() != pmi.len() {
            return Err(Error::Damaged("its tensors disagree in length"));
        }
        let mut associations = words.iter().zip(pmi).map(|(&word, &pmi)| Association {
            word: WordId(u32::from_le_bytes(word)),
            pmi: f32::from_le_bytes(pmi),
        });
        let rows = lengths
            .map(|length| associations.by_ref().take(length as usize).collect::<Vec<_>>().into())
            .collect();
        let lexicon = Self { rows };
        (0..).map(WordId).zip(&lexicon.rows).try_for_each(|(x, row)| lexicon.check_row(x, row))?;
        Ok(lexicon)
    }

    fn check_row(&self, x: WordId, row: &[Association]) -> Result<(), Error> {
        if row.iter().any(|y| x.is_special() || !y.word.is_vocabulary_word(self.vocabulary_size())) {
            Err(Error::Damaged("it holds a special token or a word outside its vocabulary"))
        } else if !row.is_sorted_by(|a, b| a.word < b.word) {
            Err(Error::Damaged("a row is out of order"))
        } else if row.iter().any(|y| !y.pmi.is_finite()) {
            Err(Error::Damaged("a value is not finite"))
        } else {
            Ok(())
        }
    }
}

fn unreadable(cause: SafeTensorError) -> Error {
    Error::Safetensors(cause.to_string())
}

fn check_version(bytes: &[u8]) -> Result<(), Error> {
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(unreadable)?;
    match header.metadata().as_ref().and_then(|metadata| metadata.get(FORMAT)) {
        Some(version) if version == VERSION => Ok(()),
        Some(version) => Err(Error::Version(version.clone())),
        None => Err(Error::NotALexicon),
    }
}

fn column<'a>(file: &SafeTensors<'a>, (name, dtype): (&str, Dtype)) -> Result<&'a [[u8; 4]], Error> {
    let tensor = file.tensor(name).map_err(unreadable)?;
    if tensor.dtype() != dtype || tensor.shape().len() != 1 {
        return Err(Error::Damaged("a tensor has the wrong type or rank"));
    }
    Ok(tensor.data().as_chunks().0)
}
