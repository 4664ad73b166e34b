//! Word vectors as a safetensors file.

use ndarray::Array2;
use safetensors::Dtype;
use wadai_corpus::WordId;

use super::WordVectors;
use crate::TableError;
use crate::table::TableFormat;

const FORMAT: TableFormat = TableFormat {
    contents: "word vectors",
    key: "wadai-word-vectors",
    version: "1",
    tensor: "vectors",
    dtype: Dtype::F32,
};

impl WordVectors {
    /// The vectors in safetensors format. The same vectors give the same bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.write(self.matrix.dim().into(), self.matrix.iter().map(|value| value.to_le_bytes()))
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote, checking its version, shape and values.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, TableError> {
        let (shape, cells) = FORMAT.read(bytes)?;
        let values = cells.iter().map(|&cell| f32::from_le_bytes(cell)).collect();
        let matrix =
            Array2::from_shape_vec(shape, values).map_err(|_| FORMAT.damaged("its shape is impossible"))?;
        if matrix.outer_iter().take(WordId::SPECIAL_COUNT).flatten().any(|&value| value != 0.0) {
            return Err(FORMAT.damaged("a special token has a vector"));
        }
        Self::from_matrix(matrix).map_err(|error| FORMAT.damaged(error))
    }
}
