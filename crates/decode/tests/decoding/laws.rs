//! What holds for every model.

use std::convert::Infallible;

use wadai_decode::{
    BannedSequences, BeamSearch, Boost, Boosts, Candidate, Logits, Method, Model, Prompt, Row, RowByRow,
    Sampling, Settings, StopSequences, TokenId, search,
};

use crate::models::*;

fn prompts() -> Vec<u64> {
    (100..200).collect()
}

#[test]
fn a_beam_of_one_and_a_draw_from_one_are_greedy() {
    let tokens = |method| {
        let settings = Settings { min_length: 1, no_repeat_ngram: Some(2), ..Settings::new(method, 8) };
        spell_all(&run(Recurrent::new(&prompts()), &settings, &prompts()).concat())
    };
    for method in [beam(1, 1, 0.0), beam(1, 1, 1.0), beam(1, 1, 3.0), Method::top_k(1)] {
        assert_eq!(tokens(method), tokens(Method::Greedy));
    }
    assert_ne!(tokens(Method::beam(2)), tokens(Method::Greedy));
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
        search(&mut model, &Settings::new(Method::Greedy, 6), SPECIAL, &seeded(&prompts())).unwrap().concat();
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
    let diverse = Method::Beam(BeamSearch { width: 2, n_best: 2, diversity: 9.0, ..DIVERSE });
    for (method, asked) in
        [(beam(1, 1, 1.0), [1; 5]), (beam(2, 2, 1.0), [2, 3, 3, 3, 2]), (diverse, [2, 3, 3, 3, 2])]
    {
        let settings = Settings { min_length: 1, ..Settings::new(method, 5) };
        let mut generous = Generous(Recurrent::new(&prompts()), Vec::new());
        let replies = search(&mut generous, &settings, SPECIAL, &seeded(&prompts())).unwrap();
        assert_eq!(replies, run(Recurrent::new(&prompts()), &settings, &prompts()));
        assert_eq!(generous.1, asked);
    }
}

#[test]
fn a_model_that_cannot_reorder_its_cache_gives_the_same_replies() {
    let read = |state: u64, tokens: &[TokenId]| tokens.iter().copied().fold(state, Recurrent::next_state);
    for method in METHODS {
        let (settings, prompts) = (Settings::new(method, 6), prompts());
        let cloned = RowByRow::new(prompts.clone(), |state: &mut u64, row: &Row<'_>| {
            *state = read(*state, &row.tokens[row.tokens.len().saturating_sub(1)..]);
            Ok(Recurrent::logits_in(*state).to_vec())
        });
        let refed = RowByRow::new(vec![(); prompts.len()], |_: &mut (), row: &Row<'_>| {
            Ok(Recurrent::logits_in(read(prompts[row.prompt], row.tokens)).to_vec())
        });
        let expected = run(Recurrent::new(&prompts), &settings, &prompts);
        assert_eq!(run(cloned, &settings, &prompts), expected);
        assert_eq!(run(refed, &settings, &prompts), expected);
    }
}

#[test]
fn a_prompt_has_one_row_at_first_and_never_more_than_the_width() {
    for method in METHODS {
        let mut model = Recurrent::new(&[1, 2]);
        search(
            &mut model,
            &Settings { min_length: 4, ..Settings::new(method, 4) },
            SPECIAL,
            &seeded(&[1, 2]),
        )
        .unwrap();
        assert_eq!(model.prompts_asked[0], [0, 1]);
        assert_eq!(model.prompts_asked[3], [vec![0; method.width()], vec![1; method.width()]].concat());
    }
}

#[test]
fn constraints_reach_a_shortlist_and_leave_the_log_prob_the_models_own() {
    let boosts = Boosts(vec![Boost { spellings: vec![tokens("abc")], bonus: 1.5, once: true }]);
    let (banned, stops) =
        (BannedSequences(vec![tokens("dd")]), StopSequences(vec![tokens("ca"), tokens("b")]));
    let context = tokens("abdc");
    let prompt = |seed| Prompt {
        seed,
        prefix: &context[..2],
        context: &context,
        constraints: vec![&boosts, &banned, &stops],
    };
    let batch = Vec::from_iter(prompts().into_iter().map(prompt));
    for (method, repetition_penalty) in METHODS.into_iter().flat_map(|method| [(method, 1.0), (method, 1.3)])
    {
        let settings = Settings { no_context_ngram: Some(3), repetition_penalty, ..Settings::new(method, 6) };
        let replies = search(&mut Recurrent::new(&prompts()), &settings, SPECIAL, &batch).unwrap();
        for (best, state) in replies.iter().zip(prompts()) {
            assert!(best.is_sorted_by(|a, b| a.score >= b.score));
            for reply in best {
                assert_close(reply.log_prob, Recurrent::log_prob(state, &spell_steps(reply)));
            }
        }
        if repetition_penalty == 1.0 && !matches!(method, Method::Sample(Sampling { top_k: None, .. })) {
            let mut shortlists = Shortlists(Recurrent::new(&prompts()));
            assert_eq!(search(&mut shortlists, &settings, SPECIAL, &batch).unwrap(), replies);
        }
    }
}

/// Gives no dense row.
struct Shortlists(Recurrent);

impl Model for Shortlists {
    type Error = Infallible;

    fn logits(&mut self, _: &[Row<'_>]) -> Result<Logits, Infallible> {
        unreachable!("these methods need no dense row")
    }

    fn best(&mut self, rows: &[Row<'_>], k: usize) -> Result<Vec<Vec<Candidate>>, Infallible> {
        self.0.best(rows, k)
    }
}
