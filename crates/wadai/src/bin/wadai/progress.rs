//! Training's progress on stderr: a bar on a terminal, and a line now and then in a log.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use wadai::Progress;
use wadai::models::Event;

use crate::notes::{cut, note, note_counts};

const LOG_INTERVAL: Duration = Duration::from_secs(60);
/// The loss shown is a moving average over about this many steps.
const LOSS_WINDOW: u64 = 50;

pub struct Meter {
    bar: ProgressBar,
    logged: Instant,
    loss: f32,
    tokens: usize,
}

impl Meter {
    pub fn new() -> Self {
        Self { bar: ProgressBar::hidden(), logged: Instant::now(), loss: 0., tokens: 0 }
    }

    pub fn show(&mut self, progress: Progress) {
        match progress {
            Progress::Prepared { train, valid, words, words_with_vectors, steps } => {
                note_counts(cut(&[train.clone(), valid.clone()]));
                let (train, valid) = (train.examples, valid.examples);
                note(format_args!(
                    "{train} training and {valid} validation examples; {words} words, {words_with_vectors} with vectors"
                ));
                let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg}")
                    .expect("the template is valid");
                self.bar =
                    ProgressBar::new(steps as u64).with_style(style).with_finish(ProgressFinish::AndClear);
            }
            Progress::Training(Event::Step { epoch, losses, tokens }) => {
                self.step(epoch, losses.total, tokens)
            }
            Progress::Training(Event::Epoch(epoch)) => self.bar.suspend(|| note(epoch)),
            _ => {}
        }
    }

    fn step(&mut self, epoch: usize, loss: f32, tokens: usize) {
        let bar = &self.bar;
        bar.inc(1);
        self.loss += (loss - self.loss) / bar.position().min(LOSS_WINDOW) as f32;
        self.tokens += tokens;
        let speed = self.tokens as f64 / bar.elapsed().as_secs_f64();
        bar.set_message(format!(
            "epoch {epoch}, loss {:.3}, {speed:.0} tokens/s, {} left",
            self.loss,
            HumanDuration(bar.eta())
        ));
        if bar.is_hidden() && self.logged.elapsed() >= LOG_INTERVAL {
            self.logged = Instant::now();
            note(format_args!("{}/{} {}", bar.position(), bar.length().unwrap_or(0), bar.message()));
        }
    }
}
