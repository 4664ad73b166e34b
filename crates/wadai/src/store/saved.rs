//! A run's parts, to its files and back.

use std::io::ErrorKind;
use std::path::Path;

use candle_core::{Device, Tensor};
use serde::{Deserialize, Serialize};
use wadai_corpus::{Document, Encoder};
use wadai_models::Model;
use wadai_pmi_lexicon::Lexicon;
use wadai_topic_drift::{Neighbours, WordVectors};

use super::files::{self, from_json, to_json};
use super::manifest::Manifest;
use super::tensors::{parse_tensors, tensors_to_bytes, write_tensors};
use super::{DICTIONARY, ENCODER, FACTS, LEXICON, NEIGHBOURS, TRAINED_ON, VECTORS, WEIGHTS};
use crate::prepare::Preparer;
use crate::seen::Seen;
use crate::{Result, Run};

/// The one tensor of its file. candle has no unsigned 64-bit type, so it holds their bits as signed.
const FINGERPRINTS: &str = "fingerprints";

#[derive(Serialize, Deserialize)]
struct Facts {
    passages: Vec<String>,
}

impl Run {
    /// Opens a saved run. One that is still training has its best weights so far.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let manifest = Manifest::read(folder)?;
        let model = manifest.settings.model;
        let neighbours =
            || manifest.read_file(folder, NEIGHBOURS, |bytes| Ok(Neighbours::from_bytes(&bytes)?));
        let lexicon = || manifest.read_file(folder, LEXICON, |bytes| Ok(Lexicon::from_bytes(&bytes)?));
        let dictionary =
            manifest.lists(DICTIONARY).then(|| manifest.read_file(folder, DICTIONARY, Ok)).transpose()?;
        let encoder = manifest.read_file(folder, ENCODER, |json| {
            files::check_version(&json)?;
            Ok(Encoder::from_json(&json, || dictionary.ok_or(ErrorKind::NotFound.into()))?)
        })?;
        let facts = manifest
            .lists(FACTS)
            .then(|| manifest.read_file(folder, FACTS, |json| from_json::<Facts>(&json)));
        let background = facts.transpose()?.map(|facts| Document::new(facts.passages)).unwrap_or_default();
        let preparer = Preparer {
            settings: manifest.settings.clone(),
            encoder,
            neighbours: model.uses_drift_words().then(neighbours).transpose()?,
            lexicon: model.uses_predicted_words().then(lexicon).transpose()?,
        };
        let fingerprints = manifest.read_file(folder, TRAINED_ON, |bytes| {
            let ((), tensors) = parse_tensors(bytes)?;
            let bits = tensors.get(FINGERPRINTS).ok_or("it has no fingerprints")?.to_vec1::<i64>()?;
            Ok(bits.into_iter().map(i64::cast_unsigned).collect())
        })?;
        let (history, model) = files::read(&folder.join(WEIGHTS), |bytes| {
            let (history, weights) = parse_tensors(bytes)?;
            Ok((manifest.accept(history)?, Model::from_weights(manifest.network, weights)?))
        })?;
        Ok(Self {
            preparer,
            model,
            history,
            data: manifest.data.into(),
            background,
            seen: Seen { checksum: manifest.data_checksum, fingerprints },
        })
    }

    /// The word vectors that a saved run started from, which its drift words come from.
    pub fn load_vectors(folder: impl AsRef<Path>) -> Result<WordVectors> {
        let folder = folder.as_ref();
        Manifest::read(folder)?.read_file(folder, VECTORS, |bytes| Ok(WordVectors::from_bytes(&bytes)?))
    }

    /// Writes every file, the manifest last.
    pub(super) fn write(&self, folder: &Path, vectors: &WordVectors) -> Result<Manifest> {
        let Preparer { settings, encoder, neighbours, lexicon } = &self.preparer;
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
