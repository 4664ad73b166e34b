//! Faults that users of other decoders have met.

use wadai_decode::{BeamSearch, Method, Sampling, Settings};

use crate::models::*;

#[test]
fn a_reply_does_not_depend_on_its_batch() {
    let prompts = [11, 12, 13, 14, 15];
    for (method, repetition_penalty) in METHODS.into_iter().flat_map(|method| [(method, 1.0), (method, 1.3)])
    {
        let settings = Settings { no_repeat_ngram: Some(2), repetition_penalty, ..Settings::new(method, 12) };
        let in_batches_of = |size| -> Vec<_> {
            prompts.chunks(size).flat_map(|batch| run(Recurrent::new(batch), &settings, batch)).collect()
        };
        let alone = in_batches_of(1);
        assert!(
            alone.iter().any(|best| best[0].tokens.len() != alone[0][0].tokens.len()),
            "lengths are mixed"
        );
        assert_eq!(in_batches_of(2), alone);
        assert_eq!(in_batches_of(5), alone);
    }
}

#[test]
fn length_scoring_can_overtake_the_first_reply_to_finish() {
    let table = Table(|history| match history {
        "" => vec![('a', cost(0.9)), ('b', cost(1.05))],
        "a" => vec![('.', cost(0.1))],
        "b" => vec![('c', cost(0.05))],
        "bc" => vec![('d', cost(0.05))],
        _ => vec![('.', cost(0.05))],
    });
    let best = |n_best, penalty| spell_all(&run_one(table, &Settings::new(beam(2, n_best, penalty), 10)));
    assert_eq!(best(1, 1.0), ["bcd"]);
    assert_eq!(best(2, 1.0), ["bcd", "a"]);
    assert_eq!(best(2, 0.0), ["a", "bcd"]);
}

#[test]
fn ended_and_cut_off_replies_count_their_steps_alike() {
    let table = Table(|history| match history {
        "" => vec![('a', cost(1.0))],
        "a" => vec![('b', cost(1.0))],
        _ => vec![('.', cost(1.0)), ('c', cost(1.0))],
    });
    let best = run_one(table, &Settings::new(beam(2, 2, 1.0), 3));
    assert_eq!([best[0].steps, best[1].steps], [3, 3]);
    assert_eq!(spell_all(&best), ["ab", "abc"]);
    assert_eq!([best[0].ended, best[1].ended], [true, false]);
    for hypothesis in best {
        assert_close(hypothesis.log_prob, -3.0);
        assert_close(hypothesis.score, -1.0);
    }
}

#[test]
fn ngram_blocking_bans_one_token_and_the_beam_lives_on() {
    let table = Table(|history| match history {
        "" | "ab" => vec![('a', 1.0)],
        "a" => vec![('b', 1.0)],
        "aba" => vec![('b', 0.6), ('c', 0.3), ('.', 0.1)],
        _ => vec![('.', 1.0)],
    });
    for method in [
        Method::Greedy,
        Method::beam(2),
        Method::top_k(1),
        Method::Sample(Sampling { top_p: 0.1, ..NUCLEUS }),
    ] {
        let best =
            |no_repeat_ngram| run_one(table, &Settings { no_repeat_ngram, ..Settings::new(method, 10) });
        assert_eq!(spell_all(&best(Some(2))), ["abac"]);
        assert_close(best(Some(2))[0].log_prob, 0.3f32.ln());
        assert_eq!(spell_all(&best(Some(3))), ["abab"]);
        assert_eq!(spell_all(&best(None)), ["abab"]);
    }
}

#[test]
fn a_reply_stops_where_every_token_is_banned() {
    let table = Table(|_| vec![('a', 0.3), ('b', 0.2), ('.', 0.1)]);
    for method in METHODS {
        let best = run_one(
            table,
            &Settings { min_length: 5, no_repeat_ngram: Some(1), ..Settings::new(method, 10) },
        );
        assert!(!best.is_empty());
        for hypothesis in best {
            assert!(["ab", "ba"].contains(&&*spell(&hypothesis.tokens)));
            assert!(!hypothesis.ended);
            assert_close(hypothesis.score, 0.06f32.ln() / 2.0);
        }
    }
}

#[test]
fn a_first_step_with_no_token_gives_an_empty_reply() {
    for method in METHODS {
        let best = run_one(Table(|_| vec![]), &Settings::new(method, 10));
        assert_eq!(best.len(), if let Method::Sample(sampling) = method { sampling.samples } else { 1 });
        assert!(best.iter().all(|reply| reply.tokens.is_empty() && reply.score == 0.0 && !reply.ended));
    }
}

#[test]
fn a_dead_end_never_displaces_a_finished_reply() {
    let table = Table(|history| match history {
        "" => vec![('a', 0.9), ('b', 0.1)],
        "b" => vec![('.', 0.5)],
        _ => vec![],
    });
    assert_eq!(spell_all(&run_one(table, &Settings::new(beam(2, 2, 1.0), 10))), ["b"]);
}

#[test]
fn the_width_or_k_may_exceed_the_vocabulary() {
    let table = Table(|history| match history {
        "" => vec![('a', 0.4), ('b', 0.3), ('c', 0.2), ('d', 0.1)],
        _ => vec![('.', 1.0)],
    });
    assert_eq!(spell_all(&run_one(table, &Settings::new(beam(10, 10, 1.0), 5))), ["a", "b", "c", "d"]);
    let diverse = Method::Beam(BeamSearch { width: 12, n_best: 12, ..DIVERSE });
    assert_eq!(spell_all(&run_one(table, &Settings::new(diverse, 5))), ["a", "b", "c", "d"]);
    for method in [Method::top_k(50), Method::top_k(usize::MAX), Method::Sample(NUCLEUS)] {
        let replies = run(table, &Settings::new(method, 5), &Vec::from_iter(0..100));
        let mut drawn = spell_all(&replies.concat());
        drawn.sort();
        drawn.dedup();
        assert_eq!(drawn, ["a", "b", "c", "d"]);
    }
}

#[test]
fn a_minimum_length_prevents_an_empty_reply() {
    let table = Table(|_| vec![('.', 0.9), ('a', 0.1)]);
    for method in METHODS {
        let shortest = |min_length| {
            let replies =
                run(table, &Settings { min_length, ..Settings::new(method, 5) }, &Vec::from_iter(0..20));
            replies.concat().iter().map(|hypothesis| hypothesis.tokens.len()).min()
        };
        assert_eq!([0, 1, 5].map(shortest), [Some(0), Some(1), Some(5)]);
    }
}
