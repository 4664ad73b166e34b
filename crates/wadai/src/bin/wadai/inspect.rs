//! `wadai inspect`

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use wadai::corpus::{
    Corpus, Encoder, Error, ExampleReport, ReadReport, Split, SplitMethod, VocabularyReport,
};

use crate::Output;
use crate::notes::{dropped, note};
use crate::settings::SettingsSource;

#[derive(Args)]
pub struct Inspect {
    /// A JSON Lines file, a folder of train, valid and test files, or a CMU_DoG folder
    data: PathBuf,
    #[command(flatten)]
    source: SettingsSource,
}

#[derive(Serialize)]
struct Inspection<'a> {
    format: &'a str,
    dialogues: usize,
    pairs: usize,
    read: &'a ReadReport,
    /// `None` when the training split gives no vocabulary.
    encoded: Option<Encoded>,
}

#[derive(Serialize)]
struct Encoded {
    words: usize,
    vocabulary: VocabularyReport,
    splits: BTreeMap<Split, ExampleReport>,
}

impl Inspect {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let settings = self.source.read()?;
        let corpus = Corpus::read(&self.data)?;
        let encoded = match Encoder::fit(corpus.split(Split::Train), &settings.corpus) {
            Ok(encoder) => Some(Encoded {
                words: encoder.vocabulary().len(),
                vocabulary: encoder.report().clone(),
                splits: Split::ALL.map(|split| (split, encoder.examples(corpus.split(split)).1)).into(),
            }),
            Err(error @ Error::EmptyVocabulary { .. }) => {
                note(format_args!("note: this cannot be trained on, because {error}"));
                None
            }
            Err(error) => return Err(error.into()),
        };
        let (format, dialogues, pairs) = (corpus.format(), corpus.dialogues().len(), corpus.pairs());
        let inspection = Inspection { format, dialogues, pairs, read: corpus.report(), encoded };
        output.print(&inspection, |out| inspection.print(out))
    }
}

impl Inspection<'_> {
    fn print(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { format, dialogues, pairs, read, encoded } = self;
        writeln!(
            out,
            "{format}: {dialogues} dialogues, {pairs} pairs, {} documents of facts",
            read.documents
        )?;
        let method = match read.splits.method {
            SplitMethod::Given => "as given",
            SplitMethod::ValidFromTrain => "valid taken from train",
            SplitMethod::Hashed => "by a hash of each dialogue",
        };
        writeln!(
            out,
            "splits, {method}: {} train, {} valid, {} test\n",
            read.splits.train, read.splits.valid, read.splits.test
        )?;

        let kept = [
            (read.dialogues_read, "dialogues read"),
            (read.turns_read, "turns read"),
            (read.merged_turns, "turns joined to the same speaker's last"),
            (read.splits.repeated, "dialogues kept that repeat another of their split"),
        ];
        let files = read.ignored_files.iter().map(|file| (1, format!("file not read: {file:?}")));
        let counts =
            kept.into_iter().map(|(count, what)| (count, what.into())).chain(dropped(read)).chain(files);
        counts
            .filter(|(count, _)| *count > 0)
            .try_for_each(|(count, what)| writeln!(out, "{count:>9}  {what}"))?;
        encoded.iter().try_for_each(|encoded| encoded.print(out))
    }
}

type Counter = fn(&ExampleReport) -> usize;

const ROWS: [(&str, Counter); 13] = [
    ("pairs", |report| report.examples),
    ("pairs with no facts", |report| report.examples_without_facts),
    ("tokens in turns", |report| report.tokens),
    ("of them outside the vocabulary", |report| report.unknown_tokens),
    ("unknown reply tokens that can be copied", |report| report.copyable_reply_tokens),
    ("unknown reply tokens learnt as <unk>", |report| report.unknown_reply_tokens),
    ("turns dropped for having no words", |report| report.blank_turns),
    ("turns cut to `turn_tokens`", |report| report.cut_turns),
    ("replies cut to `turn_tokens`", |report| report.cut_replies),
    ("contexts cut to `context_turns`", |report| report.cut_contexts),
    ("fact sentences", |report| report.fact_sentences),
    ("fact sentences cut to `fact_tokens`", |report| report.cut_fact_sentences),
    ("fact sentences dropped as repeats", |report| report.repeated_fact_sentences),
];

impl Encoded {
    fn print(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "\n{:>9}  words in the vocabulary, special tokens included", self.words)?;
        writeln!(
            out,
            "{:>9}  words left out for being in fewer than `min_dialogues`",
            self.vocabulary.rare_words
        )?;
        writeln!(out, "{:>9}  words left out at `vocabulary_size`\n", self.vocabulary.excess_words)?;
        self.splits.keys().try_for_each(|split| write!(out, "{split:>9}"))?;
        for (what, count) in ROWS {
            writeln!(out)?;
            self.splits.values().try_for_each(|report| write!(out, "{:>9}", count(report)))?;
            write!(out, "  {what}")?;
        }
        writeln!(out)
    }
}
