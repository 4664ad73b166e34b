use proptest::prelude::*;
use wadai_corpus::Tokenizer;

use crate::seeded;

#[test]
fn words_are_split_as_documented() {
    let cases = [
        ("I DON’T think it's Nolan's!", "i don't think it's nolan 's !"),
        ("Ｆｕｌｌ ﬁlm, don´t", "full film , don't"),
        ("sci-fi -- $10,000.50 at 8:30...ok", "sci-fi -- $ 10,000.50 at 8:30 ... ok"),
        ("great.I mean 9.2/10", "great . i mean 9.2 / 10"),
        ("the U.S. (see https://a.example/b?c=1). :D", "the u.s. ( see https://a.example/b?c=1 ) . :d"),
        ("ask o'brien, a.b@mail.example.", "ask o'brien , a.b@mail.example ."),
        ("'so' 👨‍👩‍👧👍🏽", "' so ' 👨‍👩‍👧 👍🏽"),
        ("soft\u{ad}ware\0bug", "software bug"),
        ("<unk> <sep>", "< unk > < sep >"),
    ];
    for (text, words) in cases {
        assert_eq!(Tokenizer::english().tokenize(text).join(" "), words);
    }
}

#[test]
fn ordinary_text_comes_back_as_it_was() {
    for text in [
        "well, i don't know... it's nolan's best (by far)!",
        "she said \"it's 97% fresh\" and left; really?!",
        "it cost $10.5 million and got 8/10 :)",
        "they call it 'the orca', i think",
        "the kids' toys are mr. smith's",
    ] {
        assert_eq!(Tokenizer::english().detokenize(Tokenizer::english().tokenize(text)), text);
    }
}

#[test]
fn folding_puts_no_space_inside_a_word() {
    let words = Tokenizer::english().tokenize("あ゛あ");
    assert!(words.iter().all(|word| !word.is_empty() && !word.contains(' ')));
    assert_eq!(Tokenizer::english().tokenize(&Tokenizer::english().detokenize(&words)), words);
}

#[test]
fn a_full_width_space_is_a_space() {
    assert_eq!(Tokenizer::english().tokenize("\u{3000}猫が好き"), Tokenizer::english().tokenize("猫が好き"));
}

#[test]
fn huge_lines_give_their_tokens() {
    for (unit, tokens) in [("あ\t", 1), ("a+", 2), ("have very ", 2), ("'\"", 2), ("a@", 2)] {
        let words = Tokenizer::english().tokenize(&unit.repeat(100_000));
        assert_eq!(Tokenizer::english().content_words(&words).len(), tokens * 100_000);
    }
}

#[test]
fn sentences_end_where_a_reader_would_end_them() {
    let cases: [&[&str]; 6] = [
        &["Dr. Voss met J. K. Lind in the U.S. Navy.", "It got 8.5 stars!", "Why?"],
        &["it is lowercase.", "it still splits."],
        &["\"Run!\" she says.", "\"No.\"", "He stays."],
        &["It was ... fine. ...", "It was No. 1 for weeks."],
        &["Cast\n", "Bo Lind as Skipper\n\n", "a paragraph that is\nwrapped."],
        &[],
    ];
    for sentences in cases {
        let expected: Vec<_> = sentences.iter().map(|sentence| sentence.trim()).collect();
        assert_eq!(Tokenizer::english().sentences(&sentences.join(" ")), expected);
    }
}

#[test]
fn content_words_are_nouns_names_adjectives_and_main_verbs() {
    let cases = [
        ("lol yeah i really loved the 2 lovely sharks!", "loved lovely sharks"),
        ("have you seen it? i have never watched jaws", "seen watched jaws"),
        ("i have a dog and i have to go", "have dog have go"),
        ("did you do it? i do like it", "do like"),
        ("it looks like a film i would really like", "looks film like"),
        ("his will is pretty good, and she will be pretty", "will good pretty"),
        ("im sure thats Nolan's", "sure nolan"),
    ];
    for (text, expected) in cases {
        let words = Tokenizer::english().tokenize(text);
        let flags = Tokenizer::english().content_words(&words);
        let content: Vec<_> =
            words.into_iter().zip(flags).filter_map(|(word, flag)| flag.then_some(word)).collect();
        assert_eq!(content.join(" "), expected);
    }
}

fn without_space(text: &str) -> String {
    text.split_whitespace().collect()
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn tokens_are_never_blank_or_special(text in "(<unk>|<sep>|www\\.|http://|'s|[a-c1@.,'\"<>: \n-]|\\PC){0,20}") {
        for word in Tokenizer::english().tokenize(&text) {
            prop_assert!(!word.is_empty() && !word.contains(char::is_whitespace));
            prop_assert!(!word.contains("<unk>") && !word.contains("<sep>"));
        }
    }

    #[test]
    fn splitting_and_joining_lose_nothing_but_space(text in "(www\\.|'s|[a-cé猫1@.,!'\"(): \n-]){0,30}") {
        prop_assert_eq!(without_space(&Tokenizer::english().detokenize(Tokenizer::english().tokenize(&text))), without_space(&text));
        prop_assert_eq!(without_space(&Tokenizer::english().sentences(&text).concat()), without_space(&text));
    }
}
