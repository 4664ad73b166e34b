//! What holds for every model.

use std::convert::Infallible;

use wadai_decode::{Candidate, Logits, Method, Model, Row, Settings, TokenId, search};

use crate::models::*;

fn prompts() -> Vec<u64> {
    (100..200).collect()
}

#[test]
fn a_beam_of_one_and_a_draw_from_one_are_greedy() {
    let tokens = |method| {
        let settings = Settings { method, min_length: 1, max_length: 8, no_repeat_ngram: Some(2) };
        spell_all(&run(Recurrent::new(&prompts()), &settings, &prompts()).concat())
    };
    for method in [beam(1, 1, 0.0), beam(1, 1, 1.0), beam(1, 1, 3.0), Method::top_k(1)] {
        assert_eq!(tokens(method), tokens(Method::Greedy));
    }
    assert_ne!(tokens(Method::beam(2)), tokens(Method::Greedy));
}

/// Every reply of at most `steps` steps: its spelling, with its `.` if it ends, and its log-probability.
fn every_reply(state: u64, steps: usize) -> Vec<(String, f32)> {
    if steps == 0 {
        return vec![(String::new(), 0.0)];
    }
    let logits = Recurrent::logits_in(state);
    let normaliser = logits.iter().map(|logit| logit.exp()).sum::<f32>().ln();
    let after = |token: TokenId| {
        let rest = every_reply(
            Recurrent::next_state(state, token),
            if token == SPECIAL.end { 0 } else { steps - 1 },
        );
        let first = logits[token.index()] - normaliser;
        rest.into_iter().map(move |(text, log_prob)| (spell(&[token]) + &text, first + log_prob))
    };
    (1..LETTERS.len() as u32).map(TokenId).flat_map(after).collect()
}

#[test]
fn a_beam_wide_enough_is_exhaustive() {
    for (prompt, penalty) in (0..12).zip([0.0, 0.6, 1.0].into_iter().cycle()) {
        let score = |(text, log_prob): &(String, f32)| log_prob / (text.len() as f32).powf(penalty);
        let mut expected = every_reply(prompt, 4);
        expected.sort_by(|a, b| score(b).total_cmp(&score(a)));
        let best = run_one(Recurrent::new(&[prompt]), &Settings::new(beam(400, 10, penalty), 4));
        assert_eq!(best.len(), 10);
        for (found, expected) in best.iter().zip(&expected) {
            assert_eq!(spell(&found.tokens) + if found.ended { "." } else { "" }, expected.0);
            assert_close(found.score, score(expected));
        }
    }
}

#[test]
fn one_seed_gives_one_result() {
    let settings = Settings { min_length: 12, ..Settings::new(Method::top_k(4), 12) };
    let replies = |seeds: &[u64]| run(Recurrent::new(&[7; 3]), &settings, seeds);
    let first = replies(&[1, 2, 1]);
    assert_eq!(first, replies(&[1, 2, 1]));
    assert_eq!(first[0], first[2]);
    assert_ne!(first[0], first[1]);
}

#[test]
fn top_k_draws_each_step_independently_from_the_best_k() {
    const DRAWS: usize = 20_000;
    let table = Table(|_| vec![('a', 0.4), ('b', 0.15), ('c', 0.1), ('d', 0.05)]);
    let settings = Settings::new(Method::top_k(3), 2);
    let replies = spell_all(&run(table, &settings, &Vec::from_iter(0..DRAWS as u64)).concat());
    let shares = [('a', 0.4 / 0.65), ('b', 0.15 / 0.65), ('c', 0.1 / 0.65)];
    let (mut chi_squared, mut counted) = (0.0, 0);
    for ((first, p), (second, q)) in shares.into_iter().flat_map(|first| shares.map(|second| (first, second)))
    {
        let observed = replies.iter().filter(|reply| reply.chars().eq([first, second])).count();
        let expected = p * q * DRAWS as f64;
        chi_squared += (observed as f64 - expected).powi(2) / expected;
        counted += observed;
    }
    assert_eq!(counted, DRAWS);
    // The 99.9th percentile with 8 degrees of freedom.
    assert!(chi_squared < 26.12, "{chi_squared}");
}

#[test]
fn finished_rows_are_dropped_from_later_steps() {
    let mut model = Recurrent::new(&prompts());
    let replies =
        search(&mut model, &Settings::new(Method::Greedy, 6), SPECIAL, &prompts()).unwrap().concat();
    assert_eq!(model.prompts_asked.len(), 6);
    assert!(model.prompts_asked[5].len() < replies.len());
    for (step, asked) in model.prompts_asked.iter().enumerate() {
        assert_eq!(
            *asked,
            Vec::from_iter((0..replies.len()).filter(|&prompt| replies[prompt].tokens.len() >= step))
        );
    }
}

#[test]
fn an_empty_batch_never_calls_the_model() {
    let mut model = Recurrent::new(&[]);
    assert_eq!(search(&mut model, &Settings::new(Method::Greedy, 6), SPECIAL, &[]), Ok(vec![]));
    assert!(model.prompts_asked.is_empty());
}

/// Answers with every candidate, and records how many were asked for.
struct Generous(Recurrent, Vec<usize>);

impl Model for Generous {
    type Error = Infallible;

    fn logits(&mut self, _: &[Row<'_>]) -> Result<Logits, Infallible> {
        unreachable!("these methods need no dense row")
    }

    fn best(&mut self, rows: &[Row<'_>], k: usize) -> Result<Vec<Vec<Candidate>>, Infallible> {
        self.1.push(k);
        self.0.best(rows, LETTERS.len())
    }
}

#[test]
fn a_beam_asks_for_as_few_candidates_as_give_the_same_result() {
    for (width, asked) in [(1, [1; 5]), (2, [2, 3, 3, 3, 2])] {
        let settings = Settings { min_length: 1, ..Settings::new(beam(width, width, 1.0), 5) };
        let mut generous = Generous(Recurrent::new(&prompts()), Vec::new());
        let replies = search(&mut generous, &settings, SPECIAL, &prompts()).unwrap();
        assert_eq!(replies, run(Recurrent::new(&prompts()), &settings, &prompts()));
        assert_eq!(generous.1, asked);
    }
}
