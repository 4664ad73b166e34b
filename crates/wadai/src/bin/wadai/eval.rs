//! `wadai eval`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use wadai::corpus::{Corpus, Dialogue, ReadOptions, Split, SplitMethod};
use wadai::models::Precision;
use wadai::{Compute, Exchange, Run, Scores};

use crate::decoding::DecodingOptions;
use crate::device::DeviceOption;
use crate::notes::{cut, dropped, note, note_counts};
use crate::settings::DataOptions;
use crate::{Output, evenly_spaced, load_run};

/// A run's own held-out data usually has a few per cent.
const MANY_UNKNOWN: f64 = 0.1;

#[derive(Args)]
pub struct Eval {
    /// A folder that `train` saved
    run: PathBuf,
    /// The dialogues to score on [default: the data that the run was trained on]
    data: Option<PathBuf>,
    /// train, valid or test [default: test, or all of a new file that has no splits]
    #[arg(long, value_name = "NAME")]
    split: Option<Split>,
    /// How many replies to show, evenly spaced
    #[arg(long, value_name = "N", default_value_t = 5)]
    show: usize,
    #[command(flatten)]
    device: DeviceOption,
    #[command(flatten)]
    reading: DataOptions,
    #[command(flatten)]
    decoding: DecodingOptions,
}

impl Eval {
    pub fn run(self, precision: Precision, output: &mut Output) -> Result<()> {
        let compute = Compute::new(self.device.name, precision)?;
        let run = load_run(&self.run, &compute)?;
        let decoding = self.decoding.apply(&run)?;
        let corpus = self.corpus(&run)?;
        note_counts(dropped(corpus.report()));
        let evaluation = run.evaluate(&self.dialogues(&run, &corpus)?, &decoding)?;
        note_counts(cut(&[evaluation.report]));

        if evaluation.scores.unknown_share > MANY_UNKNOWN {
            let percent = 100. * evaluation.scores.unknown_share;
            note(format_args!(
                "warning: {percent:.0}% of the real replies' words are outside the vocabulary, which makes the perplexity too low"
            ));
        }

        output.print(&evaluation.scores, |out| {
            evenly_spaced(&evaluation.exchanges, self.show)
                .try_for_each(|exchange| print_exchange(out, exchange))?;
            print_scores(out, &evaluation.scores)
        })
    }

    /// Reads as training did, but for the facts, which the run has. Other data has its own format and
    /// encoding, and may lack the columns and speakers that were named.
    fn corpus(&self, run: &Run) -> Result<Corpus> {
        let trained = ReadOptions { facts: Vec::new(), ..run.settings().data.clone() };
        let read = |data: &Path, base| Corpus::read_with(data, &self.reading.over(base));
        match &self.data {
            Some(data) if !data.canonicalize().is_ok_and(|data| data == run.data()) => {
                let alike = ReadOptions { format: None, encoding: None, ..trained };
                Ok(read(data, alike).or_else(|_| read(data, ReadOptions::default()))?)
            }
            _ => read(run.data(), trained).map_err(|error| {
                anyhow!("{error}\nThat is the run's own data; if it has moved, give its path after the run's")
            }),
        }
    }

    /// The dialogues asked for. Unless that is the training split, none that the run trained on.
    fn dialogues(&self, run: &Run, corpus: &Corpus) -> Result<Vec<Dialogue>> {
        let (is_own, is_in_place) = (run.came_from(corpus), corpus.path() == run.data());
        if is_in_place && !is_own {
            note("note: the data is not as it was in training");
        }
        let has_splits = is_own || is_in_place || corpus.report().splits.method != SplitMethod::Hashed;
        let split = self.split.or(has_splits.then_some(Split::Test));
        let asked = split.map_or(corpus.dialogues(), |split| corpus.split(split));
        let name = split.map_or("the data".into(), |split| format!("the {split} split"));
        ensure!(
            !asked.is_empty(),
            "{}: {name} is empty; choose another with --split",
            corpus.path().display()
        );

        // The splits of its own data are already apart.
        let allowed =
            |dialogue: &&Dialogue| is_own || split == Some(Split::Train) || !run.trained_on(dialogue);
        let dialogues: Vec<_> = asked.iter().filter(allowed).cloned().collect();
        ensure!(
            !dialogues.is_empty(),
            "the run was trained on every dialogue of {name}, so none is held out"
        );
        note_counts([(
            asked.len() - dialogues.len(),
            "dialogues left out because the run was trained on them".into(),
        )]);
        note(format_args!("scoring {} dialogues of {name}", dialogues.len()));
        Ok(dialogues)
    }
}

fn print_exchange(out: &mut dyn Write, Exchange { turn, reply, reference, .. }: &Exchange) -> io::Result<()> {
    let lines = [
        ("turn", turn),
        ("topic words", &reply.topic_words.join(" ")),
        ("drift words", &reply.drift_words.join(" ")),
        ("predicted", &reply.predicted_words.join(" ")),
        ("reply", &reply.text),
        ("reference", reference),
    ];
    lines
        .iter()
        .filter(|(_, text)| !text.is_empty())
        .try_for_each(|(label, text)| writeln!(out, "{label:<13}{text}"))?;
    writeln!(out)
}

fn print_scores(out: &mut dyn Write, scores: &Scores) -> io::Result<()> {
    let rows = [
        ("examples", Some(scores.examples as f64), 0),
        ("perplexity", Some(scores.perplexity), 2),
        ("unknown-word share", Some(scores.unknown_share), 3),
        ("BLEU-4", Some(scores.bleu), 2),
        ("BLEU-2", Some(scores.bleu_2), 2),
        ("dist-1", Some(scores.dist_1), 3),
        ("dist-2", Some(scores.dist_2), 3),
        ("words in all", Some(scores.tokens as f64), 0),
        ("words a reply", Some(scores.mean_length), 1),
        ("drift words a reply", scores.drift_words_per_reply, 2),
        ("predicted-word use", scores.predicted_word_use, 4),
    ];
    for (name, value, decimals) in rows {
        value.map_or(Ok(()), |value| writeln!(out, "{name:<21}{value:.decimals$}"))?;
    }
    writeln!(out, "{:<21}{}", "decoding", serde_json::to_string(&scores.decoding)?)?;
    writeln!(out, "{:<21}{}", "BLEU signature", scores.signature)
}
