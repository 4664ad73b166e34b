//! Laws of the cache, of batches and of streaming.

use std::ops::ControlFlow;

use wadai_decode::{BeamSearch, Method, Sampling, Settings, StopSequences, TokenId, search};

use crate::{MODELS, load, prompt};

const METHODS: [Method; 3] = [
    Method::Greedy,
    Method::Beam(BeamSearch { n_best: 4, ..BeamSearch::new(4) }),
    Method::Sample(Sampling { samples: 3, top_k: None, temperature: 1., top_p: 1., min_p: 0. }),
];

/// Of mixed lengths, and together too long to be read at once.
fn prefixes() -> Vec<Vec<TokenId>> {
    [1, 70, 5, 64, 65, 2, 33]
        .map(|length| (0..length).map(|at| TokenId(3 + (at * 37 + length) % 270)).collect())
        .into()
}

#[test]
fn the_cache_gives_what_reading_the_whole_text_does() {
    for (model, prefixes) in MODELS.map(|name| (load(name), prefixes())) {
        for method in METHODS {
            let settings = Settings { min_length: 20, ..Settings::new(method, 20) };
            let found = model
                .search(&settings, &Vec::from_iter(prefixes.iter().map(|tokens| prompt(tokens))))
                .unwrap();
            let each = || {
                prefixes.iter().zip(&found).flat_map(|(prefix, list)| list.iter().map(move |h| (prefix, h)))
            };
            let pairs =
                Vec::from_iter(each().map(|(prefix, hypothesis)| (&prefix[..], &hypothesis.tokens[..])));
            for ((_, hypothesis), scores) in each().zip(model.score(&pairs).unwrap()) {
                assert!((hypothesis.log_prob - scores.iter().sum::<f32>()).abs() < 1e-3);
            }
        }
    }
}

#[test]
fn a_prompt_is_answered_alike_in_any_batch_and_on_any_threads() {
    let (model, prefixes) = (load("llama"), prefixes());
    // Replies then end at different steps.
    let stops = StopSequences((3..60).map(|token| vec![TokenId(token)]).collect());
    let mut prompts = Vec::from_iter(prefixes.iter().map(|tokens| prompt(tokens)));
    prompts.iter_mut().for_each(|prompt| prompt.constraints.push(&stops));
    let threads = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for settings in METHODS.map(|method| Settings::new(method, 20)) {
        let alone =
            Vec::from_iter(prompts.chunks(1).flat_map(|prompt| model.search(&settings, prompt).unwrap()));
        assert!(alone.iter().any(|list| list[0].steps != alone[0][0].steps));
        assert_eq!(threads.install(|| model.search(&settings, &prompts)).unwrap(), alone);
    }
    assert!(model.search(&Settings::new(Method::Greedy, 5), &[]).unwrap().is_empty());
}

#[test]
fn one_reading_serves_several_searches() {
    let (model, prefix) = (load("gpt2"), &prefixes()[2]);
    let mut session = model.read(&[prefix], 9).unwrap();
    for settings in METHODS.map(|method| Settings::new(method, 9)) {
        let again = search(&mut session, &settings, model.special_tokens(), &[prompt(prefix)]).unwrap();
        assert_eq!(again, model.search(&settings, &[prompt(prefix)]).unwrap());
    }
}

#[test]
fn an_empty_continuation_has_no_scores() {
    let (model, tokens) = (load("qwen2"), &prefixes()[2][..]);
    assert_eq!(model.score(&[(tokens, &[])]).unwrap(), [[0f32; 0]]);
    let mixed = model.score(&[(tokens, &[]), (tokens, tokens)]).unwrap();
    assert_eq!(mixed, [vec![], model.score(&[(tokens, tokens)]).unwrap().concat()]);
}

#[test]
fn a_stream_shows_the_best_text_in_whole_characters() {
    for model in ["gpt2", "llama"].map(load) {
        let (prefix, tokenizer) = (&prefixes()[2], model.tokenizer());
        let (bonus, mut prompt) = (tokenizer.word_bonus([("日本語", 30.)]).unwrap(), prompt(prefix));
        prompt.constraints.push(&bonus);
        for settings in METHODS.map(|method| Settings::new(method, 25)) {
            let mut pieces = Vec::new();
            let show = |piece: &str| {
                pieces.push(piece.to_owned());
                ControlFlow::Continue(())
            };
            let found = model.stream(&settings, &prompt, show).unwrap();
            assert_eq!(found, model.search(&settings, std::slice::from_ref(&prompt)).unwrap()[0]);
            assert_eq!(pieces.concat(), tokenizer.decode(&found[0].tokens).unwrap());
            assert!(
                settings.method != Method::Greedy || pieces.iter().any(|piece| piece == "本"),
                "{pieces:?}"
            );
        }
    }
}

#[test]
fn a_stream_can_be_cancelled() {
    let (model, settings) =
        (load("gpt2"), Settings { min_length: 50, ..Settings::new(Method::top_k(99), 50) });
    let found = model.stream(&settings, &prompt(&prefixes()[2]), |_| ControlFlow::Break(())).unwrap();
    assert!(found[0].steps < 10 && !found[0].ended);
}
