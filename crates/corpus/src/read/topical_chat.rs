//! Topical-Chat (Gopalakrishnan et al., 2019): conversations in which each speaker has a reading set.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::files::{self, MAX_FILE_BYTES};
use super::folder::split_named_by;
use super::{Collector, Encoding, Probe, Reader, Record, Turn, native};
use crate::{Document, Result, Split};

const CONVERSATIONS: &str = "conversations";
const READING_SETS: &str = "reading_sets";

pub(super) struct TopicalChat;

impl Reader for TopicalChat {
    fn recognises(&self, probe: &Probe) -> bool {
        let has_key = |key| probe.opening().iter().any(|line| line.contains(key));
        let is_conversations = || {
            has_key("\"content\":")
                && (has_key("\"article_url\":") || has_key("\"agent\":"))
                && native::parse(&probe.opening()[0]).is_err()
        };
        probe.path.join(READING_SETS).is_dir() || probe.is_file_of(&["json"]) && is_conversations()
    }

    fn reads_folders(&self) -> bool {
        true
    }

    fn read(&self, path: &Path, split: Option<Split>, collector: &mut Collector) -> Result<()> {
        if !path.is_dir() {
            return read_file(path, split, collector);
        }
        for file in collector.json_files(&path.join(CONVERSATIONS))? {
            match split_named_by(&file) {
                Some(split) => read_file(&file, Some(split), collector)?,
                None => collector.ignore_file(&file),
            }
        }
        Ok(())
    }
}

#[derive(Deserialize)]
struct Conversation {
    content: Vec<Message>,
}

#[derive(Deserialize)]
struct Message {
    agent: String,
    message: String,
}

/// Each speaker's sections, `FS1` to `FS3`.
#[derive(Deserialize)]
struct ReadingSet {
    agent_1: BTreeMap<String, Section>,
    agent_2: BTreeMap<String, Section>,
}

#[derive(Deserialize)]
struct Section {
    #[serde(rename = "shortened_wiki_lead_section", alias = "summarized_wiki_lead_section")]
    lead: Option<Lead>,
    #[serde(default)]
    fun_facts: Vec<String>,
}

/// The set is published with ids, which its build script replaces with text.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a lead section must be text or an id")]
enum Lead {
    Id(u64),
    Text(String),
}

/// Wikipedia lead sections by id.
type Leads = FxHashMap<u64, String>;

fn read_file(path: &Path, split: Option<Split>, collector: &mut Collector) -> Result<()> {
    let encoding = collector.options.encoding;
    let conversations: BTreeMap<String, Conversation> = files::json(path, encoding, MAX_FILE_BYTES)?;
    let root = path.with_file_name("..");
    let leads = read_leads(&root, encoding)?;
    let sets = ["post-build", "pre-build"]
        .into_iter()
        .find_map(|stage| files::find(root.join(READING_SETS).join(stage).join(files::name(path))));
    let mut sets: FxHashMap<String, ReadingSet> =
        sets.map(|path| files::json(&path, encoding, MAX_FILE_BYTES)).transpose()?.unwrap_or_default();

    for (id, Conversation { content }) in conversations {
        let missing = &mut collector.report.missing_facts;
        let readers =
            sets.remove(&id).into_iter().flat_map(|set| [("agent_1", set.agent_1), ("agent_2", set.agent_2)]);
        let personas = readers
            .map(|(agent, sections)| (agent.to_owned(), document(sections, &leads, missing)))
            .collect();
        let turns =
            content.into_iter().map(|Message { agent, message }| Turn::new(Some(agent), message)).collect();
        collector.add(split, Record { id: Some(id), turns, personas, ..Record::default() });
    }
    Ok(())
}

/// `wiki.json` maps text to id, for each kind of lead.
fn read_leads(root: &Path, encoding: Option<Encoding>) -> Result<Leads> {
    let Some(path) = files::find(root.join("src/wiki/wiki.json")) else { return Ok(Leads::default()) };
    let kinds: BTreeMap<String, BTreeMap<String, u64>> = files::json(&path, encoding, MAX_FILE_BYTES)?;
    Ok(kinds.into_values().flatten().map(|(text, id)| (id, text)).collect())
}

fn document(sections: BTreeMap<String, Section>, leads: &Leads, missing: &mut usize) -> Document {
    let mut facts = Vec::new();
    for Section { lead, fun_facts } in sections.into_values() {
        facts.extend(lead.map(|lead| match lead {
            Lead::Id(id) => leads.get(&id).cloned(),
            Lead::Text(text) => Some(text),
        }));
        // The id of a Reddit post starts with "t3_".
        facts.extend(fun_facts.into_iter().map(|fact| Some(fact).filter(|fact| !fact.starts_with("t3_"))));
    }
    *missing += facts.iter().filter(|fact| fact.is_none()).count();
    Document::new(facts.into_iter().flatten())
}
