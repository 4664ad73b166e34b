//! What a reply gains by its words.

use std::convert::Infallible;

use wadai_decode::{History, Method, Prompt, Row, RowByRow, Settings, SpecialTokens, TokenId, search};
use wadai_pretrained::Tokenizer;

use crate::{load, prompt};

const END: TokenId = TokenId(1);

/// The sum of the boosts of a search that can only say `reply`, and then end.
fn gain(tokenizer: &Tokenizer, words: &[(&str, f32)], before: &str, reply: &str) -> f32 {
    let tokens = [tokenizer.encode_continuation(reply).unwrap(), vec![END]].concat();
    let only = |_: &mut (), row: &Row<'_>| {
        let logit = |id| if TokenId(id) == tokens[row.tokens.len()] { 0. } else { f32::NEG_INFINITY };
        Ok::<_, Infallible>((0..300).map(logit).collect())
    };
    let (prefix, bonus) =
        (tokenizer.encode(before).unwrap(), tokenizer.word_bonus(words.iter().copied()).unwrap());
    let (prompts, special) = (
        [Prompt { constraints: vec![&bonus], ..prompt(&prefix) }],
        SpecialTokens { end: &[END], banned: &[] },
    );
    let found =
        search(&mut RowByRow::new(vec![()], only), &Settings::new(Method::Greedy, 99), special, &prompts)
            .unwrap();
    found[0][0].score * found[0][0].steps as f32
}

#[test]
fn a_whole_word_earns_its_bonus_once() {
    let words = [
        ("cat", 1.),
        ("catalogue", 2.),
        ("pizza", 4.),
        ("new york", 8.),
        ("new", 16.),
        ("rain", -32.),
        ("猫", 64.),
        ("Cat", 128.),
    ];
    let cases = [
        ("", " a dog", 0.),
        ("", " cat", 1.),
        ("", "Cat!", 1.),
        ("", " cat, Cat and cat", 1.),
        ("", " cats", 0.),
        ("", " cats and a cat.", 1.),
        ("", " bobcat", 0.),
        ("bob", "cat", 0.),
        ("bob\n", "cat", 1.),
        ("", " catalog", 0.),
        ("", " catalogue cat", 3.),
        ("", " catpizza", 0.),
        ("", " pizz pizzas (pizza)", 4.),
        ("", " new pizza", 20.),
        ("", " New York", 24.),
        ("", " new yorker", 16.),
        ("", " rain cat rain", -31.),
        ("", " rainbow", 0.),
        ("", "黒猫が", 64.),
    ];
    for model in ["gpt2", "mistral"].map(load) {
        for (before, reply, expected) in cases {
            let found = gain(model.tokenizer(), &words, before, reply);
            assert!((found - expected).abs() < 1e-3, "{reply:?} after {before:?} gains {found}");
        }
    }
}

#[test]
fn even_greedy_search_is_drawn_through_a_long_word_and_ends_it() {
    for model in ["gpt2", "llama", "mistral"].map(load) {
        let (tokenizer, settings) = (model.tokenizer(), Settings::new(Method::Greedy, 40));
        let (prefix, bonus) = (
            tokenizer.encode("So").unwrap(),
            tokenizer.word_bonus([("Zeppelin", 30.), ("zeppelin", 1.)]).unwrap(),
        );
        let prompts = [Prompt { constraints: vec![&bonus], ..prompt(&prefix) }, prompt(&prefix)];
        for (list, times) in model.search(&settings, &prompts).unwrap().iter().zip([1, 0]) {
            let (reply, text) = (&list[0].tokens, tokenizer.decode(&list[0].tokens).unwrap().to_lowercase());
            let words = text.split(|letter: char| !letter.is_alphanumeric());
            assert_eq!(words.filter(|&word| word == "zeppelin").count(), times, "{text:?}");
            assert_eq!(bonus.is_fulfilled(History { reply, text: reply }), times == 1);
        }
    }
}
