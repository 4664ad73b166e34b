//! Models for tests. Tokens are written as letters, and `.` is the end.

use std::convert::Infallible;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use wadai_decode::{
    BeamSearch, Hypothesis, Logits, Method, Model, Prompt, Row, Sampling, Settings, SpecialTokens, Stopping,
    TokenId, search,
};

/// The vocabulary; `_` is padding, which is always banned.
pub const LETTERS: &str = "_.abcd";
pub const SPECIAL: SpecialTokens = SpecialTokens { end: &[TokenId(1)], banned: &[TokenId(0)] };
pub const NUCLEUS: Sampling =
    Sampling { temperature: 1.5, top_k: None, top_p: 0.95, min_p: 0.01, samples: 1 };
pub const DIVERSE: BeamSearch = BeamSearch { n_best: 4, groups: 2, ..BeamSearch::new(4) };
pub const METHODS: [Method; 8] = [
    Method::Greedy,
    beam(3, 3, 1.0),
    Method::Beam(BeamSearch { stopping: Stopping::Certain, ..BeamSearch::new(2) }),
    Method::Beam(DIVERSE),
    Method::top_k(3),
    Method::Sample(NUCLEUS),
    Method::Sample(Sampling { samples: 3, ..NUCLEUS }),
    Method::Sample(Sampling { samples: 3, top_k: Some(4), ..NUCLEUS }),
];

pub const fn beam(width: usize, n_best: usize, length_penalty: f32) -> Method {
    Method::Beam(BeamSearch { n_best, length_penalty, ..BeamSearch::new(width) })
}

pub fn tokens(text: &str) -> Vec<TokenId> {
    text.chars().map(|letter| TokenId(LETTERS.find(letter).unwrap() as u32)).collect()
}

pub fn seeded(seeds: &[u64]) -> Vec<Prompt<'static>> {
    seeds.iter().copied().map(Prompt::seeded).collect()
}

pub fn cost(nats: f32) -> f32 {
    (-nats).exp()
}

pub fn spell(tokens: &[TokenId]) -> String {
    tokens.iter().map(|token| &LETTERS[token.index()..][..1]).collect()
}

/// A reply's spelling, with its `.` if it took one.
pub fn spell_steps(hypothesis: &Hypothesis) -> String {
    spell(&hypothesis.tokens) + &".".repeat(hypothesis.steps - hypothesis.tokens.len())
}

pub fn spell_all(hypotheses: &[Hypothesis]) -> Vec<String> {
    hypotheses.iter().map(|hypothesis| spell(&hypothesis.tokens)).collect()
}

pub fn run(
    mut model: impl Model<Error = Infallible>,
    settings: &Settings,
    seeds: &[u64],
) -> Vec<Vec<Hypothesis>> {
    search(&mut model, settings, SPECIAL, &seeded(seeds)).unwrap()
}

pub fn run_one(model: impl Model<Error = Infallible>, settings: &Settings) -> Vec<Hypothesis> {
    run(model, settings, &[0]).remove(0)
}

pub fn run_prompt(
    mut model: impl Model<Error = Infallible>,
    settings: &Settings,
    prompt: Prompt<'_>,
) -> Vec<Hypothesis> {
    search(&mut model, settings, SPECIAL, &[prompt]).unwrap().remove(0)
}

#[track_caller]
pub fn assert_close(actual: f32, expected: f32) {
    assert!((actual - expected).abs() < 1e-5, "{actual} is not {expected}");
}

/// The probabilities of the letters after a history. What they leave of 1 goes to padding.
#[derive(Clone, Copy)]
pub struct Table(pub fn(&str) -> Vec<(char, f32)>);

impl Model for Table {
    type Error = Infallible;

    fn logits(&mut self, rows: &[Row<'_>]) -> Result<Logits, Infallible> {
        let logits = rows.iter().flat_map(|row| {
            let mut probabilities = [0.0; LETTERS.len()];
            for (letter, probability) in self.0(&spell(row.tokens)) {
                probabilities[LETTERS.find(letter).unwrap()] = probability;
            }
            probabilities[0] = (1.0 - probabilities.iter().sum::<f32>()).max(0.0);
            probabilities.map(f32::ln)
        });
        Ok(Logits::new(logits.collect(), LETTERS.len()))
    }
}

/// A recurrent model with random logits. It knows its history only through `Row::parent`, as a real one does.
pub struct Recurrent {
    states: Vec<u64>,
    /// The prompts of each step's rows.
    pub prompts_asked: Vec<Vec<usize>>,
}

impl Recurrent {
    pub fn new(prompts: &[u64]) -> Self {
        Self { states: prompts.to_vec(), prompts_asked: Vec::new() }
    }

    /// The model's own log-probability of `text`, which may end in `.`.
    pub fn log_prob(mut state: u64, text: &str) -> f32 {
        let step = |token: TokenId| {
            let logits = Self::logits_in(state);
            state = Self::next_state(state, token);
            logits[token.index()] - logits.iter().map(|logit| logit.exp()).sum::<f32>().ln()
        };
        tokens(text).into_iter().map(step).sum()
    }

    pub fn next_state(state: u64, token: TokenId) -> u64 {
        state.wrapping_mul(1_000_003).wrapping_add(u64::from(token.0))
    }

    pub fn logits_in(state: u64) -> [f32; LETTERS.len()] {
        let mut rng = Pcg64Mcg::seed_from_u64(state);
        std::array::from_fn(|_| rng.random_range(-2.0..2.0))
    }
}

impl Model for Recurrent {
    type Error = Infallible;

    fn logits(&mut self, rows: &[Row<'_>]) -> Result<Logits, Infallible> {
        let state = |row: &Row<'_>| {
            row.tokens.last().into_iter().copied().fold(self.states[row.parent], Self::next_state)
        };
        self.states = rows.iter().map(state).collect();
        self.prompts_asked.push(rows.iter().map(|row| row.prompt).collect());
        Ok(Logits::new(self.states.iter().copied().flat_map(Self::logits_in).collect(), LETTERS.len()))
    }
}
