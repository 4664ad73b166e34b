//! Beam search against exhaustive search, and its ways to stop and to diversify.

use wadai_decode::{
    BannedSequences, BeamSearch, Boost, Boosts, Method, Prompt, Settings, SpecialTokens, StopSequences,
    Stopping, search,
};

use crate::models::*;

/// Every reply of at most `steps` more steps, spelled with its last token.
fn every_reply(text: String, steps: usize, is_over: fn(&str) -> bool) -> Vec<String> {
    if steps == 0 || is_over(&text) {
        return vec![text];
    }
    LETTERS[1..]
        .chars()
        .flat_map(|letter| every_reply(format!("{text}{letter}"), steps - 1, is_over))
        .collect()
}

#[track_caller]
fn assert_exhaustive(state: u64, prompt: Prompt<'_>, replies: &[String], bonus: impl Fn(&str) -> f32) {
    let penalty = [0.0, 0.6, 1.0][state as usize % 3];
    let score =
        |text: &str| (Recurrent::log_prob(state, text) + bonus(text)) / (text.len() as f32).powf(penalty);
    let mut expected: Vec<_> = replies.iter().map(|text| (text, score(text))).collect();
    expected.sort_by(|a, b| b.1.total_cmp(&a.1));
    let best = run_prompt(Recurrent::new(&[state]), &Settings::new(beam(400, 10, penalty), 4), prompt);
    assert_eq!(best.len(), 10);
    for (found, (text, score)) in best.iter().zip(expected) {
        assert_eq!(&spell_steps(found), text);
        assert_close(found.score, score);
    }
}

#[test]
fn a_beam_wide_enough_is_exhaustive() {
    let replies = every_reply(String::new(), 4, |text| text.ends_with('.'));
    for state in 0..12 {
        assert_exhaustive(state, Prompt::default(), &replies, |_| 0.0);
    }
}

#[test]
fn a_beam_wide_enough_is_exhaustive_under_constraints() {
    let mut replies = every_reply(String::new(), 4, |text| text.ends_with('.') || text.ends_with("cd"));
    replies.retain(|text| !text.contains("bb"));
    let (banned, stops) = (BannedSequences(vec![tokens("bb")]), StopSequences(vec![tokens("cd")]));
    let boost = |text, bonus, once| Boost { spellings: vec![tokens(text)], bonus, once };
    let boosts = Boosts(vec![boost("ab", 2.0, true), boost("d", 0.5, false), boost("ca", -1.0, false)]);
    let bonus = |text: &str| {
        // A reply that is cut off within the word keeps its advance.
        let once = text.contains("ab") || text.find('a') == Some(text.len() - 1);
        2.0 * f32::from(once) + 0.5 * text.matches('d').count() as f32 - text.matches("ca").count() as f32
    };
    for state in 0..12 {
        let prompt = Prompt { constraints: vec![&banned, &stops, &boosts], ..Prompt::default() };
        assert_exhaustive(state, prompt, &replies, bonus);
    }
}

#[test]
fn each_way_of_stopping_waits_longer_than_the_last() {
    // Two replies finish by the second step. `bb` is then ahead of the worse, and `bbcc` is behind.
    let table = Table(|history| match history {
        "" => vec![('.', cost(2.0)), ('b', cost(0.5))],
        "b" => vec![('.', cost(2.0)), ('b', cost(1.5))],
        "bb" => vec![('.', cost(1.0)), ('c', cost(3.0))],
        _ => vec![('c', 1.0)],
    });
    let best = |stopping| {
        let method = Method::Beam(BeamSearch { stopping, ..BeamSearch::new(2) });
        spell(&run_one(table, &Settings::new(method, 6))[0].tokens)
    };
    assert_eq!([Stopping::Early, Stopping::Likely, Stopping::Certain].map(best), ["b", "bb", "bbcccc"]);
}

#[test]
fn several_end_tokens_leave_the_beam_full() {
    let mut table = Table(|history| match history {
        "" => vec![('.', 0.3), ('d', 0.25), ('a', 0.2), ('b', 0.15)],
        "a" => vec![('.', 0.01)],
        _ => vec![('d', 1.0)],
    });
    let special = SpecialTokens { end: &tokens("d."), ..SPECIAL };
    let method = Method::Beam(BeamSearch { n_best: 2, stopping: Stopping::Certain, ..BeamSearch::new(2) });
    let best = search(&mut table, &Settings::new(method, 5), special, &seeded(&[0])).unwrap().remove(0);
    assert_eq!(spell_all(&best), ["b", ""]);
    assert!(best[0].ended);
}

#[test]
fn a_later_group_avoids_the_tokens_of_earlier_ones() {
    let table = Table(|_| vec![('a', cost(1.0)), ('b', cost(1.5)), ('c', cost(1.9))]);
    let best = |diversity| {
        let method = Method::Beam(BeamSearch { n_best: 3, groups: 3, diversity, ..BeamSearch::new(3) });
        run_one(table, &Settings::new(method, 2))
    };
    assert_eq!(spell_all(&best(0.0)), ["aa"]);
    // The second group pays once and stays. The third would pay twice.
    assert_eq!(spell_all(&best(0.3)), ["aa", "bb"]);
    assert_eq!(spell_all(&best(1.0)), ["aa", "bb", "cc"]);
}

#[test]
fn groups_with_no_diversity_are_one_narrower_beam() {
    let states = Vec::from_iter(0..30);
    let replies = |method| run(Recurrent::new(&states), &Settings::new(method, 6), &states);
    assert_eq!(replies(Method::Beam(BeamSearch { diversity: 0.0, ..DIVERSE })), replies(beam(2, 2, 1.0)));
}
