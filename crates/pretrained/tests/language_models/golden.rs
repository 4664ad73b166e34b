//! Against what transformers made of the same models.

use std::collections::BTreeMap;

use serde::Deserialize;
use wadai_decode::{Method, Settings, TokenId};
use wadai_pretrained::{LanguageModel, Message};

use crate::{MODELS, load, prompt};

#[derive(Deserialize)]
struct Golden {
    prompt: Vec<TokenId>,
    continuation: Vec<TokenId>,
    log_probs: Vec<f32>,
    greedy: Vec<TokenId>,
    beam: Vec<TokenId>,
    chat: Option<Vec<TokenId>>,
}

fn each() -> impl Iterator<Item = (&'static str, LanguageModel, Golden)> {
    let mut golden: BTreeMap<String, Golden> =
        serde_json::from_str(include_str!("../models/golden.json")).unwrap();
    MODELS.into_iter().map(move |name| (name, load(name), golden.remove(name).unwrap()))
}

#[test]
fn text_becomes_the_same_tokens_and_comes_back() {
    for (name, model, golden) in each() {
        let (tokenizer, continuation) = (model.tokenizer(), " it ate a crêpe.");
        assert_eq!(tokenizer.encode("The cat sat on the mat, and then").unwrap(), golden.prompt, "{name}");
        assert_eq!(tokenizer.encode_continuation(continuation).unwrap(), golden.continuation, "{name}");
        assert_eq!(tokenizer.decode(&golden.continuation).unwrap(), continuation, "{name}");
        assert_eq!(tokenizer.encode("").unwrap(), [TokenId(0)], "{name}");
    }
}

#[test]
fn a_conversation_becomes_the_same_tokens() {
    let conversation = [
        Message::System("Be brief.".into()),
        Message::User(" Hello & <welcome> ".into()),
        Message::Assistant("Hi.".into()),
        Message::User("Any cats?".into()),
    ];
    for (name, model, golden) in each() {
        assert_eq!(model.tokenizer().chat(&conversation).ok(), golden.chat, "{name}");
    }
}

#[test]
fn log_probabilities_are_the_same() {
    for (name, model, golden) in each() {
        let found = model.score(&[(&golden.prompt, &golden.continuation)]).unwrap().concat();
        assert_eq!(found.len(), golden.log_probs.len());
        let errors =
            Vec::from_iter(found.iter().zip(golden.log_probs).map(|(found, expected)| found - expected));
        assert!(errors.iter().all(|error| error.abs() < 5e-5), "{name}: {errors:?}");
    }
}

#[test]
fn searches_find_the_same_tokens() {
    let twelve = |method| Settings { min_length: 12, ..Settings::new(method, 12) };
    for (name, model, golden) in each() {
        let best =
            |settings| model.search(&settings, &[prompt(&golden.prompt)]).unwrap()[0][0].tokens.clone();
        assert_eq!(
            best(Settings { repetition_penalty: 1.3, ..twelve(Method::Greedy) }),
            golden.greedy,
            "{name}"
        );
        assert_eq!(
            best(Settings { no_repeat_ngram: Some(2), ..twelve(Method::beam(3)) }),
            golden.beam,
            "{name}"
        );
    }
}
