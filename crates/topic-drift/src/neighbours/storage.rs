//! The table of neighbours as a safetensors file.

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use wadai_corpus::WordId;

use super::Neighbours;
use crate::TableError;

/// The file's one metadata key, whose value is the format version.
const FORMAT: &str = "wadai-neighbours";
const VERSION: &str = "1";
const TENSOR: &str = "neighbours";

impl Neighbours {
    /// The table in safetensors format. Equal tables give equal bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let ids: Vec<u8> = self.table.iter().flat_map(|word| word.0.to_le_bytes()).collect();
        let tensor = TensorView::new(Dtype::U32, vec![self.vocabulary_size, self.per_word], &ids)
            .expect("the shape is the table's own");
        safetensors::serialize([(TENSOR, tensor)], Some([(FORMAT.into(), VERSION.into())].into()))
            .expect("one tensor makes a small, valid header")
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote, checking its version, shape and ids.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, TableError> {
        check_version(bytes)?;
        let tensor = SafeTensors::deserialize(bytes).and_then(|file| file.tensor(TENSOR));
        let tensor = tensor.map_err(TableError::Safetensors)?;
        let (Dtype::U32, &[vocabulary_size, per_word]) = (tensor.dtype(), tensor.shape()) else {
            return Err(TableError::Damaged("its tensor has the wrong type or rank"));
        };
        let table = tensor.data().as_chunks().0.iter().map(|&id| WordId(u32::from_le_bytes(id))).collect();
        let neighbours = Self { vocabulary_size, per_word, table };
        let mut rows = (0..).map(WordId).zip(neighbours.table.chunks(per_word.max(1)));
        if !rows.all(|(word, row)| neighbours.is_valid_row(word, row)) {
            return Err(TableError::Damaged("a word has a neighbour that it cannot have"));
        }
        Ok(neighbours)
    }

    fn is_valid_row(&self, word: WordId, row: &[WordId]) -> bool {
        // Special tokens and ids out of range are among the words with no neighbours of their own.
        let is_possible = |&other: &WordId| other != word && !self.of(other).is_empty();
        row.iter().all(|&other| other == WordId::PAD) || (!word.is_special() && row.iter().all(is_possible))
    }
}

fn check_version(bytes: &[u8]) -> Result<(), TableError> {
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(TableError::Safetensors)?;
    match header.metadata().as_ref().and_then(|metadata| metadata.get(FORMAT)) {
        Some(version) if version == VERSION => Ok(()),
        Some(version) => Err(TableError::Version { found: version.clone(), supported: VERSION }),
        None => Err(TableError::NotATable),
    }
}
