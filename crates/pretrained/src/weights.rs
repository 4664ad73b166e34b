//! Tensors by name, from one safetensors file or several. Each is read when it is asked for.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use crate::{Error, Result, files};

/// The format's own limit.
const LARGEST_HEADER: u64 = 100_000_000;
/// Values converted at once, while their bytes are in the cache.
const CHUNK: usize = 1 << 15;

pub(crate) struct Weights {
    folder: PathBuf,
    shards: Vec<Shard>,
}

struct Shard {
    path: PathBuf,
    header: Metadata,
    data_start: u64,
}

impl Weights {
    pub fn open(folder: &Path) -> Result<Self> {
        let shards = files::weights(folder)?.into_iter().map(|name| Shard::open(folder.join(name)));
        Ok(Self { folder: folder.into(), shards: shards.collect::<Result<_>>()? })
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    pub fn read(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let missing = || Error::file(&self.folder, format!("the weights have no tensor {name}"));
        let (shard @ Shard { path, .. }, tensor) = self.find(name).ok_or_else(missing)?;
        if tensor.shape != shape {
            let (found, expected) = (tensor.shape.clone(), shape.to_vec());
            return Err(Error::Shape { path: path.clone(), name: name.into(), found, expected });
        }
        match tensor.dtype {
            Dtype::F32 => shard.values(tensor, f32::from_le_bytes),
            Dtype::F16 => shard.values(tensor, |bytes| half::f16::from_le_bytes(bytes).to_f32_const()),
            Dtype::BF16 => shard.values(tensor, |bytes| half::bf16::from_le_bytes(bytes).to_f32()),
            other => {
                return Err(Error::file(path, format!("{name} is {other}, and must be F32, F16 or BF16")));
            }
        }
        .map_err(Error::reading(path))
    }

    /// A model saved with its output layer has the rest under a prefix, and one saved without has not.
    fn find(&self, name: &str) -> Option<(&Shard, &TensorInfo)> {
        let named =
            |name: String| self.shards.iter().find_map(|shard| Some((shard, shard.header.info(&name)?)));
        ["", "transformer.", "model."].iter().find_map(|prefix| named(format!("{prefix}{name}")))
    }
}

impl Shard {
    fn open(path: PathBuf) -> Result<Self> {
        let damaged = |cause: String| Error::file(&path, format!("not a whole safetensors file: {cause}"));
        let mut file = File::open(&path).map_err(Error::reading(&path))?;
        let (size, mut length) = (file.metadata().map_err(Error::reading(&path))?.len(), [0; 8]);
        file.read_exact(&mut length).map_err(|cause| damaged(cause.to_string()))?;
        let length = u64::from_le_bytes(length);
        if length > LARGEST_HEADER {
            return Err(damaged("it does not start with a header".into()));
        }
        let reader = std::io::BufReader::new(file.take(length));
        let header: Metadata = serde_json::from_reader(reader).map_err(|cause| damaged(cause.to_string()))?;
        let expected = (8 + length).saturating_add(header.data_len() as u64);
        if size != expected {
            return Err(damaged(format!("it has {size} bytes, and its header calls for {expected}")));
        }
        Ok(Self { path, header, data_start: 8 + length })
    }

    fn values<const N: usize>(
        &self,
        &TensorInfo { data_offsets: (start, end), .. }: &TensorInfo,
        value: impl Fn([u8; N]) -> f32,
    ) -> std::io::Result<Vec<f32>> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(self.data_start + start as u64))?;
        let count = (end - start) / N;
        let (mut values, mut chunk) = (Vec::with_capacity(count), vec![[0; N]; CHUNK.min(count)]);
        while values.len() < count {
            chunk.truncate(count - values.len());
            file.read_exact(chunk.as_flattened_mut())?;
            values.extend(chunk.iter().map(|&bytes| value(bytes)));
        }
        Ok(values)
    }
}
