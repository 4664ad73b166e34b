//! A table with a row for each word, as a versioned safetensors file.

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};

use crate::{TableError, TableProblem};

/// A cell in little-endian order.
pub(crate) type Cell = [u8; 4];

/// One kind of file: a single matrix of four-byte cells.
pub(crate) struct TableFormat {
    /// What errors call the contents.
    pub contents: &'static str,
    /// The file's one metadata key, whose value is the format version.
    pub key: &'static str,
    pub version: &'static str,
    pub tensor: &'static str,
    pub dtype: Dtype,
}

impl TableFormat {
    pub fn write(&self, shape: [usize; 2], cells: impl Iterator<Item = Cell>) -> Vec<u8> {
        let cells: Vec<Cell> = cells.collect();
        let tensor = TensorView::new(self.dtype, shape.into(), cells.as_flattened())
            .expect("the shape is the table's own");
        safetensors::serialize([(self.tensor, tensor)], Some([(self.key.into(), self.version.into())].into()))
            .expect("one tensor makes a small, valid header")
    }

    /// The shape and cells of a file of this kind and version.
    pub fn read<'a>(&self, bytes: &'a [u8]) -> Result<([usize; 2], &'a [Cell]), TableError> {
        self.check_version(bytes).map_err(|problem| self.error(problem))?;
        let tensor = SafeTensors::deserialize(bytes).and_then(|file| file.tensor(self.tensor));
        let tensor = tensor.map_err(|cause| self.error(unreadable(cause)))?;
        match *tensor.shape() {
            [rows, columns] if tensor.dtype() == self.dtype => {
                Ok(([rows, columns], tensor.data().as_chunks().0))
            }
            _ => Err(self.damaged("its tensor has the wrong type or rank")),
        }
    }

    pub fn damaged(&self, how: impl ToString) -> TableError {
        self.error(TableProblem::Damaged(how.to_string()))
    }

    fn error(&self, problem: TableProblem) -> TableError {
        TableError { contents: self.contents, problem }
    }

    fn check_version(&self, bytes: &[u8]) -> Result<(), TableProblem> {
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(unreadable)?;
        match header.metadata().as_ref().and_then(|metadata| metadata.get(self.key)) {
            Some(version) if version == self.version => Ok(()),
            Some(version) => Err(TableProblem::Version { found: version.clone(), supported: self.version }),
            None => Err(TableProblem::OtherContents),
        }
    }
}

fn unreadable(cause: SafeTensorError) -> TableProblem {
    TableProblem::Safetensors(cause.to_string())
}
