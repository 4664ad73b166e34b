//! safetensors files whose header holds a version, a checksum and some state of ours.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use candle_core::{Device, Tensor};
use safetensors::{SafeTensors, View};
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

pub(super) fn write_tensors(path: &Path, content: &impl Serialize, tensors: Tensors) -> Result<()> {
    files::write(path, |staged| {
        Ok(safetensors::serialize_to_file(&tensors, Some(metadata(content, &tensors)?), staged)?)
    })
}

pub(super) fn tensors_to_bytes(content: &impl Serialize, tensors: Tensors) -> Converted<Vec<u8>> {
    Ok(safetensors::serialize(&tensors, Some(metadata(content, &tensors)?))?)
}

pub(super) fn parse_tensors<T: DeserializeOwned>(bytes: Vec<u8>) -> Converted<(T, Tensors)> {
    let damaged = |cause: safetensors::SafeTensorError| Damaged(cause.to_string());
    let (_, layout) = SafeTensors::read_metadata(&bytes).map_err(damaged)?;
    let header = layout.metadata().as_ref().and_then(|metadata| metadata.get(KEY));
    let header: Header<T> = from_json(header.ok_or("these tensors were not saved by wadai")?.as_bytes())?;
    if header.checksum != checksum(SafeTensors::deserialize(&bytes).map_err(damaged)?.iter()) {
        return Err(Damaged("its values do not match their checksum".into()).into());
    }
    Ok((header.content, candle_core::safetensors::load_buffer(&bytes, &Device::Cpu)?))
}

fn metadata(content: &impl Serialize, tensors: &Tensors) -> Converted<HashMap<String, String>> {
    let checksum = checksum(tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)));
    Ok([(KEY.to_owned(), to_json(&Header { checksum, content })?)].into())
}

fn checksum<'a>(tensors: impl Iterator<Item = (&'a str, impl View)>) -> String {
    let mut hasher = Xxh3::new();
    tensors.collect::<BTreeMap<_, _>>().values().for_each(|tensor| hasher.update(&tensor.data()));
    format!("{:016x}", hasher.digest())
}
