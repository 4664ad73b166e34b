//! safetensors files whose header holds a version, a checksum and some state of ours.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use bytemuck::cast_slice;
use candle_core::{CpuStorage, Device, Layout, Storage, Tensor};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors, View};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::files::{self, Converted, from_json, to_json};
use crate::Result;

/// The header's only key: several would be written in a different order each time.
const KEY: &str = "wadai";

type Tensors = HashMap<String, Tensor>;

#[derive(Serialize, Deserialize)]
struct Header<T> {
    checksum: String,
    content: T,
}

/// The bytes are not those that were written.
#[derive(Debug, thiserror::Error)]
#[error("the file is damaged: {0}")]
pub(super) struct Damaged(String);

pub(super) fn write_tensors(path: &Path, content: &impl Serialize, tensors: &Tensors) -> Result<()> {
    files::write(path, |staged| {
        with_views(content, tensors, |views, metadata| {
            safetensors::serialize_to_file(views, metadata, staged)
        })
    })
}

pub(super) fn tensors_to_bytes(content: &impl Serialize, tensors: &Tensors) -> Converted<Vec<u8>> {
    with_views(content, tensors, |views, metadata| safetensors::serialize(views, metadata))
}

/// The same values in the processor's memory. Those that are there already are not copied.
pub(super) fn on_host(tensors: &Tensors) -> candle_core::Result<Tensors> {
    tensors
        .iter()
        .map(|(name, tensor)| Ok((name.clone(), tensor.to_device(&Device::Cpu)?.contiguous()?)))
        .collect()
}

/// Lends `serialise` the tensors' bytes and their header. candle's own views copy a tensor at each use.
fn with_views<T>(
    content: &impl Serialize,
    tensors: &Tensors,
    serialise: impl FnOnce(
        BTreeMap<&str, TensorView>,
        Option<HashMap<String, String>>,
    ) -> std::result::Result<T, SafeTensorError>,
) -> Converted<T> {
    let tensors = on_host(tensors)?;
    let stored: Vec<_> = tensors.iter().map(|(name, tensor)| (name, tensor.storage_and_layout())).collect();
    let views = stored.iter().map(|(name, (storage, layout))| Ok((name.as_str(), view(storage, layout)?)));
    let views: BTreeMap<_, _> = views.collect::<Converted<_>>()?;
    let checksum = checksum(views.iter().map(|(name, view)| (*name, view)));
    Ok(serialise(views, Some([(KEY.to_owned(), to_json(&Header { checksum, content })?)].into()))?)
}

fn view<'a>(storage: &'a Storage, layout: &Layout) -> Converted<TensorView<'a>> {
    let range = layout.start_offset()..layout.start_offset() + layout.shape().elem_count();
    let (dtype, bytes) = match storage {
        Storage::Cpu(CpuStorage::F32(values)) => (Dtype::F32, cast_slice(&values[range])),
        Storage::Cpu(CpuStorage::I64(values)) => (Dtype::I64, cast_slice(&values[range])),
        _ => return Err("only f32 and i64 tensors are saved".into()),
    };
    Ok(TensorView::new(dtype, layout.dims().to_vec(), bytes)?)
}

pub(super) fn parse_tensors<T: DeserializeOwned>(bytes: Vec<u8>) -> Converted<(T, Tensors)> {
    let damaged = |cause: SafeTensorError| Damaged(cause.to_string());
    let (_, layout) = SafeTensors::read_metadata(&bytes).map_err(damaged)?;
    let header = layout.metadata().as_ref().and_then(|metadata| metadata.get(KEY));
    let header: Header<T> = from_json(header.ok_or("these tensors were not saved by wadai")?.as_bytes())?;
    if header.checksum != checksum(SafeTensors::deserialize(&bytes).map_err(damaged)?.iter()) {
        return Err(Damaged("its values do not match their checksum".into()).into());
    }
    Ok((header.content, candle_core::safetensors::load_buffer(&bytes, &Device::Cpu)?))
}

fn checksum<'a>(tensors: impl Iterator<Item = (&'a str, impl View)>) -> String {
    let mut hasher = Xxh3::new();
    tensors.collect::<BTreeMap<_, _>>().values().for_each(|tensor| hasher.update(&tensor.data()));
    format!("{:016x}", hasher.digest())
}
