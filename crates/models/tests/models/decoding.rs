//! The laws of the distribution and of replies.

use std::slice::from_ref;

use wadai_corpus::WordId;
use wadai_decode::{BeamSearch, Method, Model as _, Row, Settings, TokenId};
use wadai_models::{Architecture, Config, Model, Sample, Seed};

use crate::support::*;

fn replies(model: &Model, samples: &[Sample], method: Method, seed: u64) -> Vec<Vec<Vec<WordId>>> {
    let settings = Settings { no_repeat_ngram: Some(2), min_length: 1, ..Settings::new(method, 8) };
    let replies = model.reply(samples, &settings, Seed(seed)).unwrap();
    replies.into_iter().map(|best| best.into_iter().map(|reply| reply.words).collect()).collect()
}

fn all_of_beam(width: usize) -> Method {
    Method::Beam(BeamSearch { n_best: width, ..BeamSearch::new(width) })
}

#[test]
fn p_sums_to_one() {
    for architecture in ARCHITECTURES {
        for p in distributions(&model(architecture), &samples()).concat() {
            assert_close(&[p.iter().sum()], &[1.], 1e-5, "the sum");
        }
    }
}

#[test]
fn a_longer_neighbour_takes_no_attention() {
    let short = Sample { context: words(&[5, 6]), reply: words(&[7, 8, 3]), ..Sample::default() };
    let long = Sample { context: words(&[9, 10, 11, 12, 13, 14, 15, 16, 17]), ..short.clone() };
    for model in on_every_engine(|| model(Architecture::TopicDrifter)) {
        let together = distributions(&model, &[short.clone(), long.clone()]);
        assert_close(&together[0].concat(), &distributions(&model, from_ref(&short))[0].concat(), 1e-5, "P");
    }
}

#[test]
fn a_repeated_word_adds_up_its_attention() {
    let sample = Sample { context: words(&[5, 6, 5]), reply: words(&[3]), ..Sample::default() };
    let mut expected = [0.; VOCABULARY];
    (expected[5], expected[6]) = (2. / 3., 1. / 3.);
    assert_close(&distributions(&drifter_with_gates([0., 100., 0.]), &[sample])[0][0], &expected, 1e-5, "P");
}

#[test]
fn an_unknown_word_is_copied_and_read_back() {
    let sample = Sample { context: words(&[5, 23, 23]), ..Sample::default() };
    let replies =
        drifter_with_gates([0., 100., 0.]).reply(&[sample], &Settings::new(Method::Greedy, 2), Seed(0));
    assert_eq!(replies.unwrap()[0][0].words, words(&[23, 23]));
}

#[test]
fn no_reply_holds_a_special_token_or_another_examples_unknown_word() {
    let one = Sample { context: words(&[5, 4, 23]), ..Sample::default() };
    let four = Sample { context: words(&[23, 24, 25, 26]), ..Sample::default() };
    let replies = replies(&model(Architecture::TopicDrifter), &[one, four], all_of_beam(40), 0);
    let [first, second] = [0, 1].map(|example| replies[example].concat());
    assert_eq!(first.iter().max(), Some(&WordId(23)));
    assert_eq!(second.iter().max(), Some(&WordId(26)));
    assert!(!first.iter().chain(&second).any(|word| word.is_special()));
}

#[test]
fn a_reply_does_not_depend_on_its_batch() {
    for architecture in ARCHITECTURES {
        let (model, samples) = (model(architecture), samples());
        for method in [Method::Greedy, all_of_beam(3), Method::top_k(5)] {
            let in_batches_of = |size| {
                samples.chunks(size).flat_map(|batch| replies(&model, batch, method, 7)).collect::<Vec<_>>()
            };
            assert_eq!(in_batches_of(1), in_batches_of(2));
            assert_eq!(in_batches_of(1), in_batches_of(5));
        }
    }
}

#[test]
fn a_beam_of_one_is_greedy() {
    for architecture in ARCHITECTURES {
        let model = model(architecture);
        assert_eq!(
            replies(&model, &samples(), Method::beam(1), 0),
            replies(&model, &samples(), Method::Greedy, 0)
        );
    }
}

#[test]
fn one_seed_gives_one_sample() {
    let sampled = |seed| replies(&model(Architecture::TopicDrifter), &samples(), Method::top_k(10), seed);
    assert_eq!(sampled(1), sampled(1));
    assert_ne!(sampled(1), sampled(2));
}

#[test]
fn a_beams_scores_are_the_likelihoods_of_its_replies() {
    let (model, sample) = (model(Architecture::TopicDrifter), samples().swap_remove(4));
    for reply in model.reply(from_ref(&sample), &Settings::new(all_of_beam(6), 5), Seed(0)).unwrap().concat()
    {
        let words: Vec<_> = reply.words.iter().copied().chain(reply.ended.then_some(WordId::EOS)).collect();
        let scored = model.log_likelihoods(&[Sample { reply: words, ..sample.clone() }]).unwrap();
        assert_close(&[reply.log_prob], &[scored[0] as f32], 1e-5, "log P");
    }
}

#[test]
fn the_best_words_are_those_of_the_dense_distribution() {
    let samples = [Sample {
        context: words(&[5, 900, 5, 1500, 1501]),
        facts: vec![words(&[1200, 7])],
        ..Sample::default()
    }];
    let (bans, boosts) = (
        [5, 600].map(TokenId),
        [(5, 9.), (7, -30.), (1000, 4.), (1500, 1.)].map(|(id, by)| (TokenId(id), by)),
    );
    let rows = [Row { prompt: 0, parent: 0, tokens: &[], bans: &bans, boosts: &boosts }];
    for (architecture, k) in ARCHITECTURES.into_iter().flat_map(|a| [1, 10, 2000].map(|k| (a, k))) {
        let model = Model::new(Config { vocabulary: 1500, ..config(architecture) }, Seed(3)).unwrap();
        let best = model.session(&samples).unwrap().best(&rows, k).unwrap().concat();
        let dense = model.session(&samples).unwrap().logits(&rows).unwrap();
        let expected = dense.best(&rows, k).concat();
        let log_probs = |candidates: &[wadai_decode::Candidate]| {
            candidates.iter().map(|c| c.log_prob).collect::<Vec<_>>()
        };
        assert_close(&log_probs(&best), &log_probs(&expected), 1e-6, "log P");
        assert!(best.iter().zip(&expected).take(10).all(|(best, expected)| best.token == expected.token));
    }
}

#[test]
fn every_engine_gives_the_same_replies() {
    for architecture in ARCHITECTURES {
        let models = on_every_engine(|| model(architecture));
        for method in [Method::Greedy, all_of_beam(3), Method::top_k(5)] {
            let expected = replies(&models[0], &samples(), method, 7);
            models[1..].iter().for_each(|model| assert_eq!(replies(model, &samples(), method, 7), expected));
        }
    }
}
