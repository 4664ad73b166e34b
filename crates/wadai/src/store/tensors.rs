//! safetensors files whose header holds a version, a checksum and some state of ours.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use candle_core::{CpuStorage, Device, Layout, Storage, Tensor, Var, WithDType};
use positioned_io::{ReadAt, Size};
use rayon::prelude::*;
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo, TensorView};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::files::{self, Converted, from_json, to_json};
use crate::Result;

/// The header's only key: several would be written in a different order each time.
const KEY: &str = "wadai";
/// The format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;
/// Bytes to a parallel read.
const PIECE: usize = 4 << 20;

pub(super) type Tensors = HashMap<String, Tensor>;
type Views<'a> = BTreeMap<&'a str, TensorView<'a>>;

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
        with_views(tensors, |views| {
            Ok(safetensors::serialize_to_file(&views, metadata(content, &views)?, staged)?)
        })
    })
}

pub(super) fn tensors_to_bytes(content: &impl Serialize, tensors: &Tensors) -> Converted<Vec<u8>> {
    with_views(tensors, |views| Ok(safetensors::serialize(&views, metadata(content, &views)?)?))
}

/// The same values in the processor's memory. Those that are there already are not copied.
pub(super) fn on_host(tensors: &Tensors) -> candle_core::Result<Tensors> {
    tensors
        .iter()
        .map(|(name, tensor)| Ok((name.clone(), tensor.to_device(&Device::Cpu)?.contiguous()?)))
        .collect()
}

/// Lends the tensors' bytes. candle's own views copy a tensor at each use.
fn with_views<T>(tensors: &Tensors, f: impl FnOnce(Views) -> Converted<T>) -> Converted<T> {
    let tensors = on_host(tensors)?;
    let stored: Vec<_> = tensors.iter().map(|(name, tensor)| (name, tensor.storage_and_layout())).collect();
    let views = stored.iter().map(|(name, (storage, layout))| Ok((name.as_str(), view(storage, layout)?)));
    f(views.collect::<Converted<_>>()?)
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

/// Reads each tensor straight into the memory that it will live in, on all threads. They are variables, which a
/// model takes without a copy.
pub(super) fn read_tensors<T: DeserializeOwned>(
    file: &(impl ReadAt + Size + Sync),
) -> Converted<(T, Tensors)> {
    let (layout, start) = read_layout(file)?;
    let header = layout.metadata().as_ref().and_then(|metadata| metadata.get(KEY));
    let header: Header<T> = from_json(header.ok_or("these tensors were not saved by wadai")?.as_bytes())?;
    if let Some(info) = layout.tensors().values().find(|info| ![Dtype::F32, Dtype::I64].contains(&info.dtype))
    {
        return Err(Damaged(format!("a tensor holds {}", info.dtype)).into());
    }
    let read = |(name, info): (String, &TensorInfo)| {
        let read = if info.dtype == Dtype::F32 { read_tensor::<f32> } else { read_tensor::<i64> };
        Ok((name, read(file, start + info.data_offsets.0 as u64, &info.shape)?))
    };
    let tensors = layout.tensors().into_par_iter().map(read).collect::<candle_core::Result<_>>()?;
    if header.checksum != with_views(&tensors, |views| Ok(checksum(&views)))? {
        return Err(Damaged("its values do not match their checksum".into()).into());
    }
    Ok((header.content, tensors))
}

/// The header, and where the values start. They are known to fill the rest of the file.
fn read_layout(file: &(impl ReadAt + Size)) -> Converted<(Metadata, u64)> {
    let cut_or_extended = || Damaged("its length is not the one that its header gives".into());
    let (size, mut length) = (file.size()?.unwrap_or(0), [0; 8]);
    let after_length = size.checked_sub(8).ok_or_else(cut_or_extended)?;
    file.read_exact_at(0, &mut length)?;
    let length = u64::from_le_bytes(length);
    let values = after_length
        .checked_sub(length)
        .filter(|_| length <= MAX_HEADER_BYTES)
        .ok_or_else(cut_or_extended)?;
    let mut json = vec![0; length as usize];
    file.read_exact_at(8, &mut json)?;
    let layout: Metadata = serde_json::from_slice(&json).map_err(|cause| Damaged(cause.to_string()))?;
    if layout.data_len() as u64 == values { Ok((layout, 8 + length)) } else { Err(cut_or_extended().into()) }
}

fn read_tensor<V: WithDType + Pod>(
    file: &(impl ReadAt + Sync),
    at: u64,
    shape: &[usize],
) -> candle_core::Result<Tensor> {
    let mut values = vec![V::zeroed(); shape.iter().product()];
    let pieces = cast_slice_mut(&mut values).par_chunks_mut(PIECE).enumerate();
    pieces.try_for_each(|(piece, bytes)| file.read_exact_at(at + (piece * PIECE) as u64, bytes))?;
    Ok(Var::from_vec(values, shape, &Device::Cpu)?.into_inner())
}

fn metadata(content: &impl Serialize, views: &Views) -> Converted<Option<HashMap<String, String>>> {
    Ok(Some([(KEY.to_owned(), to_json(&Header { checksum: checksum(views), content })?)].into()))
}

fn checksum(views: &Views) -> String {
    let mut hasher = Xxh3::new();
    views.values().for_each(|view| hasher.update(view.data()));
    format!("{:016x}", hasher.digest())
}
