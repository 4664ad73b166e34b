//! RealPersonaChat (Yamashita et al., 2023): Japanese chats between people who each wrote a persona.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{Collector, Encoding, MAX_RECORD_BYTES, Probe, Reader, Record, Turn, files};
use crate::{Document, Error, Result, Split};

const SPEAKERS: &str = "interlocutors.json";
const INNER_FOLDER: &str = "real_persona_chat";

pub(super) struct RealPersonaChat;

impl Reader for RealPersonaChat {
    fn recognises(&self, probe: &Probe) -> bool {
        speakers_file(probe.path).is_some()
    }

    fn reads_folders(&self) -> bool {
        true
    }

    fn read(&self, path: &Path, _: Option<Split>, collector: &mut Collector) -> Result<()> {
        let encoding = collector.options.encoding;
        let speakers_file = speakers_file(path).ok_or_else(|| {
            Error::layout(
                path,
                format!("RealPersonaChat is a folder with {SPEAKERS} and dialogues/, and this is not"),
            )
        })?;
        let speakers: FxHashMap<String, Interlocutor> =
            files::json(&speakers_file, encoding, MAX_RECORD_BYTES)?;
        let personas =
            speakers.into_iter().map(|(id, speaker)| (id, Document::new(speaker.persona))).collect();
        for paths in collector.json_files(&speakers_file.with_file_name("dialogues"))?.chunks(1024) {
            let records: Vec<_> = paths.par_iter().map(|path| read_chat(path, &personas, encoding)).collect();
            for record in records {
                collector.add(None, record?);
            }
        }
        Ok(())
    }
}

#[derive(Deserialize)]
struct Interlocutor {
    persona: Vec<String>,
}

#[derive(Deserialize)]
struct Chat {
    utterances: Vec<Utterance>,
}

#[derive(Deserialize)]
struct Utterance {
    interlocutor_id: String,
    text: String,
}

/// The repository keeps its data one folder down.
fn speakers_file(folder: &Path) -> Option<PathBuf> {
    files::find(folder.join(SPEAKERS)).or_else(|| files::find(folder.join(INNER_FOLDER).join(SPEAKERS)))
}

/// The id is the file's name, since `dialogue_id` is not unique.
fn read_chat(
    path: &Path,
    personas: &FxHashMap<String, Document>,
    encoding: Option<Encoding>,
) -> Result<Record> {
    let Chat { utterances } = files::json(path, encoding, MAX_RECORD_BYTES)?;
    let mut record = Record {
        id: path.file_prefix().map(|name| name.to_string_lossy().into_owned()),
        ..Record::default()
    };
    for Utterance { interlocutor_id: speaker, text } in utterances {
        if record.personas.iter().all(|(known, _)| *known != speaker) {
            let persona = personas
                .get(&speaker)
                .ok_or_else(|| Error::layout(path, format!("{SPEAKERS} has no speaker {speaker:?}")))?;
            record.personas.push((speaker.clone(), persona.clone()));
        }
        record.turns.push(Turn::new(Some(speaker), text));
    }
    Ok(record)
}
