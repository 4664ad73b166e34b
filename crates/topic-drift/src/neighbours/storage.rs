//! The table of neighbours as a safetensors file.

use safetensors::Dtype;
use wadai_corpus::WordId;

use super::Neighbours;
use crate::TableError;
use crate::table::TableFormat;

const FORMAT: TableFormat = TableFormat {
    contents: "neighbours",
    key: "wadai-neighbours",
    version: "1",
    tensor: "neighbours",
    dtype: Dtype::U32,
};

impl Neighbours {
    /// The table in safetensors format. Equal tables give equal bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT
            .write([self.vocabulary_size, self.per_word], self.table.iter().map(|word| word.0.to_le_bytes()))
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote, checking its version, shape and ids.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, TableError> {
        let ([vocabulary_size, per_word], cells) = FORMAT.read(bytes)?;
        let table = cells.iter().map(|&id| WordId(u32::from_le_bytes(id))).collect();
        let neighbours = Self { vocabulary_size, per_word, table };
        let mut rows = (0..).map(WordId).zip(neighbours.table.chunks(per_word.max(1)));
        if !rows.all(|(word, row)| neighbours.is_valid_row(word, row)) {
            return Err(FORMAT.damaged("a word has a neighbour that it cannot have"));
        }
        Ok(neighbours)
    }

    fn is_valid_row(&self, word: WordId, row: &[WordId]) -> bool {
        // Special tokens and ids out of range are among the words with no neighbours of their own.
        let is_possible = |&other: &WordId| other != word && !self.of(other).is_empty();
        row.iter().all(|&other| other == WordId::PAD) || (!word.is_special() && row.iter().all(is_possible))
    }
}
