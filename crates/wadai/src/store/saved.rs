//! A run's parts, to its files and back.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use candle_core::{Device, Tensor};
use serde::{Deserialize, Serialize};
use wadai_corpus::{Document, Encoder};
use wadai_models::{History, Model};
use wadai_pmi_lexicon::Lexicon;
use wadai_topic_drift::{Neighbours, WordVectors};

use super::files::{self, Converted, Source, from_json, to_json};
use super::manifest::Manifest;
use super::tensors::{read_tensors, tensors_to_bytes, write_tensors};
use super::{DICTIONARY, ENCODER, FACTS, LEXICON, NEIGHBOURS, TRAINED_ON, VECTORS, WEIGHTS};
use crate::prepare::Preparer;
use crate::seen::Seen;
use crate::{Error, Result, Run};

/// The one tensor of its file. candle has no unsigned 64-bit type, so it holds their bits as signed.
const FINGERPRINTS: &str = "fingerprints";

#[derive(Serialize, Deserialize)]
struct Facts {
    passages: Vec<String>,
}

impl Run {
    /// Opens a saved run. One that is still training has its best weights so far, and the history up to them.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open(folder.as_ref(), &Manifest::read(folder.as_ref())?)
    }

    /// A saved run's encoder, and the word vectors that it started from, which its drift words come from.
    pub fn load_words(folder: impl AsRef<Path>) -> Result<(Encoder, WordVectors)> {
        let (manifest, source) = (Manifest::read(folder.as_ref())?, Source::Folder(folder.as_ref()));
        let encoder = read_encoder(&manifest, &source)?;
        Ok((encoder, manifest.read_file(&source, VECTORS, |bytes| Ok(WordVectors::from_bytes(&bytes)?))?))
    }

    pub(super) fn open(folder: &Path, manifest: &Manifest) -> Result<Self> {
        let path = folder.join(WEIGHTS);
        let weights = || -> Converted<_> {
            let (history, weights) = read_tensors(&File::open(&path)?)?;
            Ok((manifest.accept(history)?, Model::from_weights(manifest.network, weights)?))
        };
        Self::assemble(manifest, &Source::Folder(folder), || weights().map_err(Error::file(&path)))
    }

    /// Reads the files that training does not change, while `model` is being made.
    pub(super) fn assemble(
        manifest: &Manifest,
        source: &Source,
        model: impl FnOnce() -> Result<(History, Model)> + Send,
    ) -> Result<Self> {
        let read_rest = || -> Result<_> {
            Ok((
                read_preparer(manifest, source)?,
                read_background(manifest, source)?,
                read_seen(manifest, source)?,
            ))
        };
        let (model, rest) = rayon::join(model, read_rest);
        let ((preparer, background, seen), (history, model)) = (rest?, model?);
        Ok(Self {
            preparer,
            model,
            reverse: None,
            history,
            data: manifest.data.clone().into(),
            background,
            seen,
        })
    }

    /// Writes every file, the manifest last.
    pub(super) fn write(&self, folder: &Path, vectors: &WordVectors) -> Result<Manifest> {
        let Preparer { settings, encoder, neighbours, lexicon, .. } = &self.preparer;
        let mut manifest = Manifest {
            settings: settings.clone(),
            network: *self.model.config(),
            data: self.data.display().to_string(),
            data_checksum: self.seen.checksum.clone(),
            checksums: Default::default(),
        };
        manifest.add_file(folder, ENCODER, || Ok(to_json(encoder)?.into()))?;
        manifest.add_file(folder, TRAINED_ON, || {
            let bits = Tensor::from_iter(
                self.seen.fingerprints.iter().map(|bits| bits.cast_signed()),
                &Device::Cpu,
            )?;
            tensors_to_bytes(&(), &[(FINGERPRINTS.to_owned(), bits)].into())
        })?;
        manifest.add_file(folder, VECTORS, || Ok(vectors.to_bytes()))?;
        if let Some(dictionary) = encoder.dictionary_bytes() {
            manifest.add_file(folder, DICTIONARY, || Ok(dictionary))?;
        }
        if !self.background.is_empty() {
            let facts = Facts { passages: self.background.passages().to_vec() };
            manifest.add_file(folder, FACTS, || Ok(to_json(&facts)?.into()))?;
        }
        if let Some(neighbours) = neighbours {
            manifest.add_file(folder, NEIGHBOURS, || Ok(neighbours.to_bytes()))?;
        }
        if let Some(lexicon) = lexicon {
            manifest.add_file(folder, LEXICON, || Ok(lexicon.to_bytes()))?;
        }
        write_tensors(&folder.join(WEIGHTS), &manifest.stamp(&self.history), &self.model.weights())?;
        manifest.write(folder)?;
        Ok(manifest)
    }
}

fn read_encoder(manifest: &Manifest, source: &Source) -> Result<Encoder> {
    let dictionary =
        manifest.lists(DICTIONARY).then(|| manifest.read_file(source, DICTIONARY, Ok)).transpose()?;
    manifest.read_file(source, ENCODER, |json| {
        files::check_version(&json)?;
        Ok(Encoder::from_json(&json, || dictionary.ok_or(ErrorKind::NotFound.into()))?)
    })
}

fn read_preparer(manifest: &Manifest, source: &Source) -> Result<Preparer> {
    let model = manifest.settings.model;
    let neighbours = || manifest.read_file(source, NEIGHBOURS, |bytes| Ok(Neighbours::from_bytes(&bytes)?));
    let lexicon = || manifest.read_file(source, LEXICON, |bytes| Ok(Lexicon::from_bytes(&bytes)?));
    Ok(Preparer {
        settings: manifest.settings.clone(),
        encoder: read_encoder(manifest, source)?,
        stems: Default::default(),
        neighbours: model.uses_drift_words().then(neighbours).transpose()?,
        lexicon: model.uses_predicted_words().then(lexicon).transpose()?,
    })
}

fn read_background(manifest: &Manifest, source: &Source) -> Result<Document> {
    let facts =
        manifest.lists(FACTS).then(|| manifest.read_file(source, FACTS, |json| from_json::<Facts>(&json)));
    Ok(facts.transpose()?.map(|facts| Document::new(facts.passages)).unwrap_or_default())
}

fn read_seen(manifest: &Manifest, source: &Source) -> Result<Seen> {
    let fingerprints = manifest.read_file(source, TRAINED_ON, |bytes| {
        let ((), tensors) = read_tensors(&bytes)?;
        let bits = tensors.get(FINGERPRINTS).ok_or("it has no fingerprints")?.to_vec1::<i64>()?;
        Ok(bits.into_iter().map(i64::cast_unsigned).collect())
    })?;
    Ok(Seen { checksum: manifest.data_checksum.clone(), fingerprints })
}
