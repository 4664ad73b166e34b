//! One model, from one seed, to its replies.

use std::sync::atomic::{AtomicBool, Ordering};

use wadai_corpus::{Dialogue, Example, Split};
use wadai_models::Seed;

use super::lineup::Contender;
use super::{CompareFolder, News, Trial};
use crate::evaluate::Expectations;
use crate::judge::{Exam, Words};
use crate::material::Material;
use crate::mmi::{Candidate, best, tuning_share};
use crate::{Compute, Decoding, Error, ModelName, Result, Run, Settings};

/// About how many hypotheses are decoded between saves. It bounds what a stop can lose.
const ROWS_TO_A_SAVE: usize = 20_000;

/// What every trial needs.
pub(super) struct Trials<'a> {
    pub folder: &'a CompareFolder,
    pub compute: &'a Compute,
    pub material: Material<'a>,
    pub exam: &'a Exam<'a>,
    /// Those of the exam, and their split.
    pub dialogues: (&'a [Dialogue], Split),
    pub stop: &'a AtomicBool,
    pub report: &'a mut dyn FnMut(News),
}

pub(super) struct Outcome {
    pub trial: Trial,
    pub replies: Vec<Words>,
    pub expectations: Expectations,
}

impl Trials<'_> {
    pub fn run(&mut self, contender: &Contender, seed: Seed) -> Result<Outcome> {
        let (mut run, place) = self.train(&contender.name, &contender.settings, seed)?;
        let mut models = identity(&run);
        if let Some(reverse) = &contender.reverse {
            let (reverse, _) = self.train(ModelName::Reverse.as_str(), reverse, seed)?;
            models += &identity(&reverse);
            run = run.with_reverse(reverse)?;
        }
        (self.report)(News::Replying { row: &contender.name, seed });
        let mut decoding = contender.choices.decoding(run.settings())?;
        if contender.choices.tunes_lambda() {
            let examples = tuning_share(&run.examples(self.material.corpus.split(Split::Valid)).0);
            let lists = self.n_best((&run, &models), ("tuning", &examples), &decoding)?;
            decoding = run.tune_on(&examples, &lists, &decoding)?;
        }

        let (dialogues, split) = self.dialogues;
        let (examples, report) = run.examples(dialogues);
        let scored = format!("{:x} {}", self.material.corpus.checksum(split), dialogues.len());
        let lists = self.n_best((&run, &models), (&scored, &examples), &decoding)?;
        let spell = |(list, example): (&Vec<_>, _)| run.encoder().spell(best(list, decoding.mmi), example);
        let entry = self.folder.cache().portable_entry(|| (identity(&run), &scored, self.compute.is_exact()));
        Ok(Outcome {
            replies: self.exam.words_of(run.encoder(), lists.iter().zip(&examples).map(spell))?,
            expectations: entry.or_compute_json(|| run.expectations(&examples, &report))?,
            trial: Trial { seed, run: place, history: run.history().clone(), decoding: decoding.to_string() },
        })
    }

    fn train(&mut self, row: &str, settings: &Settings, seed: Seed) -> Result<(Run, String)> {
        self.check_stop()?;
        let settings = Settings { seed, ..settings.clone() };
        self.folder.run(row, &settings, (self.compute, &mut self.material), self.stop, self.report)
    }

    /// Lists are kept before they are reranked, so another lambda costs nothing. Each pair has what tells its
    /// second part from all others.
    fn n_best(
        &self,
        (run, models): (&Run, &str),
        (scored, examples): (&str, &[Example]),
        decoding: &Decoding,
    ) -> Result<Vec<Vec<Candidate>>> {
        let search = format!("{:?}", (&decoding.search, decoding.seed, self.compute.is_exact()));
        let mut lists = Vec::with_capacity(examples.len());
        for examples in examples.chunks(ROWS_TO_A_SAVE / decoding.search.method.width()) {
            self.check_stop()?;
            let key = (models, scored, &search, lists.len(), examples.len());
            lists.extend(
                self.folder
                    .cache()
                    .portable_entry(|| key)
                    .or_compute_json(|| run.n_best(examples, decoding))?,
            );
        }
        Ok(lists)
    }

    fn check_stop(&self) -> Result<()> {
        if self.stop.load(Ordering::Relaxed) { Err(Error::Stopped) } else { Ok(()) }
    }
}

/// What tells a finished run from every other: its settings, its data, and its losses to the last bit.
fn identity(run: &Run) -> String {
    serde_json::json!([run.settings(), run.seen.checksum, run.history()]).to_string()
}
