//! DSTC7 Task 2 (Galley et al., 2019): Reddit replies, each with its context, and the web pages they discuss.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::{Collector, Probe, Reader, Record, Turn, files};
use crate::{Document, Result, Split};

const CONVOS: &str = "convos";
const UNDISCLOSED: &str = "__UNDISCLOSED__";

pub(super) struct Dstc7;

impl Reader for Dstc7 {
    fn recognises(&self, probe: &Probe) -> bool {
        let is_row = |line: &String| {
            fields::<7>(line).is_some_and(|row| {
                row[4].parse::<f64>().is_ok() && (row[5].starts_with("START") || row[5].starts_with("..."))
            })
        };
        probe.opening().first().is_some_and(is_row)
    }

    fn read(&self, path: &Path, split: Option<Split>, collector: &mut Collector) -> Result<()> {
        let pages =
            facts_file(path).map(|path| read_pages(&path, collector)).transpose()?.unwrap_or_default();
        let mut unused = pages.clone();
        collector.each_line(path, |collector, line| {
            let [hash, _, thread, _, _, context, response] = fields(line).ok_or(
                "a convos row must have 7 fields between tabs: hash, subreddit, conversation, score, turn, context and response",
            )?;
            unused.remove(thread);
            if response == UNDISCLOSED {
                collector.report.dialogues_read += 1;
                collector.report.undisclosed_replies += 1;
                return Ok(());
            }
            let record = Record {
                id: Some(hash.to_owned()),
                thread: Some(xxh3_128(thread.as_bytes())),
                turns: context_turns(context).into_iter().chain([Turn::new(None, response)]).collect(),
                facts: pages.get(thread).cloned().unwrap_or_default(),
                ..Record::default()
            };
            collector.add(split, record);
            Ok(())
        })?;
        collector.report.unused_facts += unused.values().map(|page| page.passages().len()).sum::<usize>();
        Ok(())
    }
}

/// The facts file beside a convos file: `train.facts.txt` for `train.convos.txt`.
pub(super) fn facts_file(convos: &Path) -> Option<PathBuf> {
    let (before, after) = convos.file_name()?.to_str()?.trim_end_matches(".gz").rsplit_once(CONVOS)?;
    files::find(convos.with_file_name(format!("{before}facts{after}")))
}

/// Each conversation's web page, without tags such as `<title>`.
fn read_pages(path: &Path, collector: &mut Collector) -> Result<FxHashMap<String, Document>> {
    let mut pages = Pages::default();
    collector.each_line(path, |_, line| {
        let [_, _, thread, _, fact] = fields(line).ok_or(
            "a facts row must have 5 fields between tabs: hash, subreddit, conversation, domain and fact",
        )?;
        pages.add(thread, without_tags(fact));
        Ok(())
    })?;
    Ok(pages.finish())
}

/// A page's rows are usually together, so runs of them are made compact while the file is still being read.
#[derive(Default)]
struct Pages {
    compact: FxHashMap<String, Vec<Document>>,
    /// The latest runs, each with its thread.
    open: Vec<(String, Vec<String>)>,
}

impl Pages {
    /// How many runs are made compact together, in parallel.
    const BATCH: usize = 128;

    fn add(&mut self, thread: &str, fact: String) {
        if let Some((_, facts)) = self.open.last_mut().filter(|(last, _)| last == thread) {
            return facts.push(fact);
        }
        if self.open.len() == Self::BATCH {
            self.close();
        }
        self.open.push((thread.to_owned(), vec![fact]));
    }

    fn close(&mut self) {
        let runs = self.open.par_drain(..).map(|(thread, facts)| (thread, Document::new(facts).compact()));
        for (thread, run) in runs.collect::<Vec<_>>() {
            self.compact.entry(thread).or_default().push(run);
        }
    }

    fn finish(mut self) -> FxHashMap<String, Document> {
        self.close();
        let page = |runs: &[Document]| match runs {
            [whole] => whole.clone(),
            _ => Document::new(runs.iter().flat_map(|run| run.passages().into_owned())).compact(),
        };
        self.compact.into_par_iter().map(|(thread, runs)| (thread, page(&runs))).collect()
    }
}

fn without_tags(fact: &str) -> String {
    if !fact.contains('<') {
        return fact.to_owned();
    }
    fact.split(' ').filter(|word| !is_tag(word)).collect::<Vec<_>>().join(" ")
}

fn is_tag(word: &str) -> bool {
    let name = word.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    name.is_some_and(|name| name.trim_start_matches('/').chars().all(|letter| letter.is_ascii_alphanumeric()))
}

/// A context opens with `START`, or with `...` where it was cut. Its turns are replies in rows of their own,
/// so they are not learnt again here.
fn context_turns(context: &str) -> Vec<Turn> {
    let context = context.strip_prefix("START").or_else(|| context.strip_prefix("...")).unwrap_or(context);
    let words: Vec<_> = context.split_whitespace().collect();
    let turns = words.split(|&word| word == "EOS").filter(|words| !words.is_empty());
    turns.map(|words| Turn { is_context_only: true, ..Turn::new(None, words.join(" ")) }).collect()
}

/// Exactly `N` fields, not counting blank ones after them.
fn fields<const N: usize>(line: &str) -> Option<[&str; N]> {
    let mut fields = line.split('\t').map(str::trim);
    let row = fields.by_ref().take(N).collect::<Vec<_>>().try_into().ok()?;
    fields.all(str::is_empty).then_some(row)
}

/// Whether a file is named as the facts of some convos.
pub(super) fn is_facts_file(path: &Path) -> bool {
    files::name(path).split('.').any(|part| part == "facts")
}
