//! What each constraint does.

use wadai_decode::{
    BannedSequences, Boost, Boosts, Constraint, Effects, History, Hypothesis, Method, Prompt, Row, RowByRow,
    Settings, StopSequences,
};

use crate::models::*;

/// Prefers `a` to `b` to `c` to `d`, half a nat apart, and never ends.
const FALLING: Table =
    Table(|_| vec![('a', cost(1.0)), ('b', cost(1.5)), ('c', cost(2.0)), ('d', cost(2.5))]);

fn under<'a>(constraints: &[&'a dyn Constraint]) -> Prompt<'a> {
    Prompt { constraints: constraints.to_vec(), ..Prompt::default() }
}

fn greedy(settings: Settings, prompt: Prompt<'_>) -> String {
    spell(&run_prompt(FALLING, &settings, prompt)[0].tokens)
}

fn steps(max_length: usize) -> Settings {
    Settings::new(Method::Greedy, max_length)
}

fn once(spellings: &[&str], bonus: f32) -> Boost {
    Boost { spellings: spellings.iter().copied().map(tokens).collect(), bonus, once: true }
}

/// What the boosts add to the only reply that the model can give.
fn gain(boosts: Vec<Boost>, text: &str) -> f32 {
    let forced = RowByRow::new(vec![()], |_: &mut (), row: &Row<'_>| {
        let next = tokens(text)[row.tokens.len()].index();
        Ok((0..LETTERS.len()).map(|id| f32::from(id == next).ln()).collect())
    });
    let Hypothesis { score, steps, .. } = run_prompt(forced, &steps(20), under(&[&Boosts(boosts)]))[0];
    score * steps as f32
}

#[test]
fn the_prefix_counts_towards_repeats_and_banned_sequences() {
    let (prefix, bigrams) = (tokens("aba"), Settings { no_repeat_ngram: Some(2), ..steps(3) });
    assert_eq!(greedy(bigrams.clone(), Prompt::default()), "aab");
    assert_eq!(greedy(bigrams, Prompt { prefix: &prefix, ..Prompt::default() }), "aca");
    let banned = BannedSequences(vec![tokens("aa"), tokens("bab"), vec![]]);
    assert_eq!(greedy(steps(4), under(&[&banned])), "abac");
    assert_eq!(greedy(steps(4), Prompt { prefix: &prefix, ..under(&[&banned]) }), "caba");
}

#[test]
fn an_ngram_of_the_context_is_not_copied_but_the_replys_own_may_repeat() {
    let context = tokens("aab");
    let reply = |order| {
        greedy(
            Settings { no_context_ngram: Some(order), ..steps(4) },
            Prompt { context: &context, ..Prompt::default() },
        )
    };
    assert_eq!([1, 2, 3, usize::MAX].map(reply), ["cccc", "acac", "aaaa", "aaaa"]);
}

#[test]
fn every_method_obeys_bans_stops_and_blocking() {
    let (banned, stops) =
        (BannedSequences(vec![tokens("ab"), tokens("d")]), StopSequences(vec![tokens("cb")]));
    let (boosts, context) = (Boosts(vec![once(&["ab", "d"], 9.0)]), tokens("bba"));
    for method in METHODS {
        let settings = Settings { min_length: 3, no_context_ngram: Some(2), ..Settings::new(method, 8) };
        let prompt = |seed| Prompt { seed, context: &context, ..under(&[&boosts, &banned, &stops]) };
        let replies = (0..40).flat_map(|seed| run_prompt(Recurrent::new(&[seed]), &settings, prompt(seed)));
        let texts: Vec<_> = replies.map(|reply| spell_steps(&reply)).collect();
        assert!(texts.iter().any(|text| text.ends_with("cb")));
        for text in texts {
            assert!(["ab", "d", "bb", "ba"].iter().all(|banned| !text.contains(banned)), "{text}");
            assert!(
                text.trim_end_matches('.').len() >= 3 && !text[..text.len() - 1].contains("cb"),
                "{text}"
            );
        }
    }
}

#[test]
fn a_stop_sequence_stays_in_the_reply_and_lies_wholly_within_it() {
    let (stops, prefix) = (StopSequences(vec![tokens("aa"), vec![]]), tokens("a"));
    let reply = run_prompt(FALLING, &steps(9), Prompt { prefix: &prefix, ..under(&[&stops]) }).remove(0);
    assert_eq!((&*spell(&reply.tokens), reply.steps, reply.ended), ("aa", 2, true));
    let at_least = |min_length| greedy(Settings { min_length, ..steps(9) }, under(&[&stops]));
    assert_eq!([2, 3].map(at_least), ["aa", "abaa"]);
}

#[test]
fn a_boosted_word_is_said_whole_and_once() {
    let reply = |boost| greedy(steps(7), under(&[&Boosts(vec![boost])]));
    assert_eq!(reply(once(&["cdb"], 1.6)), "cdbaaaa");
    assert_eq!(reply(once(&["cb", "db"], 1.6)), "cbaaaaa");
    assert_eq!(reply(Boost { once: false, ..once(&["db"], 1.6) }), "dbdbdbd");
    assert_eq!(reply(once(&["cdb"], 0.9)), "aaaaaaa");
    // The bonus is enough to start this word and not to finish it, so it is started once.
    assert_eq!(reply(once(&["bd"], 0.9)), "baaaaaa");
    assert_eq!(reply(Boost { once: false, ..once(&["aa"], -1.0) }), "abababa");
}

#[test]
fn a_word_earns_its_bonus_whatever_its_length_and_nothing_if_left_unfinished() {
    for (text, earned) in [("abc.", 2.0), ("ab.", 0.0), ("aababd.", 0.0), ("aabcabc.", 2.0), ("dabcd.", 2.0)]
    {
        assert_close(gain(vec![once(&["abc", "abc"], 2.0)], text), earned);
    }
    assert_close(gain(vec![once(&["", "d", "abc"], 2.0)], "dabc."), 2.0);
    assert_close(gain(vec![Boost { once: false, ..once(&["ab"], 2.0) }], "abaab."), 4.0);
    for (text, earned) in [("a.", 1.0), ("ab.", 4.0), ("ac.", 3.0), ("acab.", 6.0)] {
        assert_close(gain(vec![once(&["a"], 1.0), once(&["ab"], 3.0), once(&["ac"], 2.0)], text), earned);
    }
}

#[test]
fn words_that_begin_alike_draw_no_harder_than_one() {
    let boosts = Boosts(vec![once(&["c"], 0.9), once(&["ca"], 0.9), once(&["cb"], 0.9)]);
    assert_eq!(greedy(steps(2), under(&[&boosts])), "aa");
}

#[test]
fn boosts_add_up_in_any_order_and_a_ban_outranks_them() {
    let boost = |_: History<'_>, next: &mut Effects| next.boost(tokens("c")[0], 0.6);
    let ban = BannedSequences(vec![tokens("cc")]);
    assert_eq!(greedy(steps(3), under(&[&boost])), "aaa");
    assert_eq!(greedy(steps(3), under(&[&boost, &ban, &boost])), "cac");
    assert_eq!(greedy(steps(3), under(&[&ban, &boost, &boost])), "cac");
}

#[test]
fn the_repetition_penalty_scales_logits_for_greedy_search_and_log_probs_for_a_beam() {
    let prefix = tokens("aa");
    let first = |method, offset: f32, repetition_penalty| {
        let logits = [-50.0, -50.0, 0.0, -1.0, -50.0, -50.0].map(|logit| logit + offset);
        let model = RowByRow::new(vec![()], |_: &mut (), _: &Row<'_>| Ok(logits.to_vec()));
        let settings = Settings { repetition_penalty, ..Settings::new(method, 1) };
        spell(&run_prompt(model, &settings, Prompt { prefix: &prefix, ..Prompt::default() })[0].tokens)
    };
    for method in [Method::Greedy, Method::top_k(1), Method::beam(1)] {
        // The token is penalised once, though it occurs twice.
        assert_eq!(
            [-6.0, -4.0, 0.0, 5.0, 7.0].map(|offset| first(method, offset, 1.2)),
            ["b", "a", "a", "a", "b"]
        );
    }
    for offset in [-6.0, 0.0, 7.0] {
        // The log-probabilities are -0.31 and -1.31.
        assert_eq!([4.0, 4.4].map(|penalty| first(Method::beam(2), offset, penalty)), ["a", "b"]);
    }
}
