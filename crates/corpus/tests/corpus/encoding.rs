use serde_json::json;
use wadai_corpus::{Dialogue, Encoder, Example, Settings, Vocabulary, WordId, read_prompts};

use crate::assert_fails_with;

/// Knows `a` to `d`, and keeps 2 turns of 3 tokens and 1 fact of 4.
fn encoder() -> Encoder {
    let train = [Dialogue::new(["a a b", "c d secret"]), Dialogue::new(["d c", "b a"])];
    let settings =
        Settings { context_turns: 2, turn_tokens: 3, facts: 1, fact_tokens: 4, ..Settings::default() };
    Encoder::fit(&train, &settings).unwrap()
}

fn spell(ids: impl IntoIterator<Item = WordId>, example: &Example, encoder: &Encoder) -> String {
    let words: Vec<_> = ids.into_iter().map(|id| example.word(id, encoder.vocabulary()).unwrap()).collect();
    words.join(" ")
}

fn words(encoder: &Encoder) -> Vec<&str> {
    encoder.vocabulary().words().map(|(_, word)| word).collect()
}

#[test]
fn the_vocabulary_is_by_frequency_and_needs_two_distinct_dialogues() {
    let train = [["z z z b", "once once"], ["z b a", "a"], ["Z Z Z B", "once once"], ["a", "rare b"]]
        .map(Dialogue::new);
    assert_eq!(words(&Encoder::fit(&train, &Settings::default()).unwrap()), ["z", "a", "b"]);

    let small = Encoder::fit(&train, &Settings { vocabulary_size: 7, ..Settings::default() }).unwrap();
    assert_eq!((words(&small), small.vocabulary().len()), (vec!["z", "a"], 7));
    assert_eq!((small.report().rare_words, small.report().excess_words), (2, 1));
}

#[test]
fn a_documents_words_are_in_each_dialogue_that_has_it() {
    let train = [
        Dialogue::new(["one", "two"]).with_facts(["shared"]),
        Dialogue::new(["three", "mixed"]).with_facts(["shared"]),
        Dialogue::new(["four", "echo"]).with_facts(["echo mixed"]),
    ];
    assert_eq!(words(&Encoder::fit(&train, &Settings::default()).unwrap()), ["mixed", "shared"]);
}

#[test]
fn idf_counts_turns_and_fact_sentences() {
    let train = [["a a", "b"], ["a", "c"]].map(|turns| Dialogue::new(turns).with_facts(["A b! Then d."]));
    let encoder = Encoder::fit(&train, &Settings::default()).unwrap();
    let idf = |word| encoder.idf(encoder.vocabulary().id(word).unwrap());
    let found =
        [idf("a"), idf("b"), encoder.idf(WordId::UNK), encoder.idf(WordId(999)), encoder.idf(WordId::SEP)];
    for (found, ratio) in found.into_iter().zip([2_f32, 3.0, 6.0, 6.0, 1.0]) {
        assert!((found - ratio.ln()).abs() < 1e-6, "{found} is not ln {ratio}");
    }
}

#[test]
fn every_later_turn_is_a_reply_to_the_latest_turns() {
    let encoder = encoder();
    let (examples, report) =
        encoder.examples(&[Dialogue::default(), Dialogue::new(["a", "b c d a", " ", "c c c", "d"])]);
    let spelt = |ids: fn(&Example) -> Vec<WordId>| -> Vec<_> {
        examples.iter().map(|example| spell(ids(example), example, &encoder)).collect()
    };
    assert_eq!(spelt(Example::context), ["a", "a <sep> b c d", "b c d <sep> c c c"]);
    assert_eq!(spelt(Example::last_turn), ["a", "b c d", "c c c"]);
    assert_eq!(spelt(Example::reply), ["b c d", "c c c <eos>", "d <eos>"]);
    assert_eq!(examples[0].reference(encoder.vocabulary()), ["b", "c", "d", "a"]);
    for example in &examples {
        assert_eq!(
            (example.context_len(), example.reply_len()),
            (example.context().len(), example.reply().len())
        );
        assert_eq!(example.dialogue(), 1);
    }
    assert_eq!((report.cut_turns, report.cut_replies, report.cut_contexts, report.blank_turns), (1, 1, 1, 1));
}

#[test]
fn unknown_words_can_be_copied_from_this_examples_sources_only() {
    let encoder = encoder();
    let dialogue =
        Dialogue::new(["zorblax quux a hidden", "quux hidden blip"]).with_facts(["other", "quux blip"]);
    let (examples, report) = encoder.examples(&[dialogue]);
    let example = &examples[0];
    assert_eq!(spell(example.reply(), example, &encoder), "quux <unk> blip <eos>");
    assert_eq!(example.context()[1], example.facts()[0][0]);
    assert_eq!(example.reference(encoder.vocabulary()), ["quux", "hidden", "blip"]);
    assert_eq!((report.copyable_reply_tokens, report.unknown_reply_tokens), (2, 1));

    let own = |place| example.word(WordId((encoder.vocabulary().len() + place) as u32), encoder.vocabulary());
    assert_eq!([0, 1, 2, 3].map(own), [Some("quux"), Some("blip"), Some("zorblax"), None]);
}

#[test]
fn an_example_is_the_same_whatever_is_encoded_with_it() {
    let encoder = encoder();
    let dialogue = |n: usize| {
        let turns = [format!("u{} a u{}", n % 7, n % 5), format!("u{} f1", n % 3), format!("u{} b", n % 5)];
        Dialogue::new(turns).with_facts([format!("f{} a", n % 2), "f2 f1".to_owned()])
    };
    let dialogues: Vec<_> = (0..600).map(dialogue).collect();
    let seen = |example: &Example| {
        let reference = example.reference(encoder.vocabulary()).join(" ");
        let spelt = spell(example.context(), example, &encoder);
        (example.context(), example.facts(), example.reply(), spelt, reference)
    };
    let (together, report) = encoder.examples(&dialogues);
    assert_eq!((report.examples, report.turns, report.fact_sentences), (1200, 1800, 4));
    for (place, examples) in together.chunks(2).enumerate() {
        let (alone, _) = encoder.examples(&dialogues[place..=place]);
        assert!(examples.iter().all(|example| example.dialogue() == place));
        assert_eq!(Vec::from_iter(examples.iter().map(seen)), Vec::from_iter(alone.iter().map(seen)));
    }
}

#[test]
fn content_words_keep_their_order_and_repeats() {
    let encoder = encoder();
    let dialogue =
        Dialogue::new(["sharks eat sharks daily", "the boat"]).with_facts(["The boat is small today"]);
    let (prompts, _) = encoder.prompts(&[dialogue]);
    assert_eq!(spell(prompts[0].context_content_words(), &prompts[0], &encoder), "sharks eat sharks boat");
    assert_eq!(spell(prompts[0].fact_content_words(), &prompts[0], &encoder), "boat small");
}

#[test]
fn a_blank_prompt_keeps_its_place() {
    let encoder = encoder();
    let dialogues: Result<Vec<_>, _> =
        read_prompts("input".as_ref(), &b"hello\n\nbye"[..], None, &mut Default::default()).collect();
    let (prompts, _) = encoder.prompts(&dialogues.unwrap());
    let contexts: Vec<_> = prompts.iter().map(|prompt| spell(prompt.context(), prompt, &encoder)).collect();
    assert_eq!(contexts, ["hello", "<sep>", "bye"]);
    assert_eq!((prompts[1].context_len(), prompts[1].last_turn()), (1, vec![WordId::SEP]));
    assert!(prompts.iter().all(|prompt| prompt.reply().is_empty() && prompt.facts().is_empty()));
}

#[test]
fn text_never_becomes_a_special_token() {
    let text = "<pad> <unk> <sos> <eos> ＜sep＞";
    let train = [Dialogue::new([text, "a"]), Dialogue::new([text, "b"])];
    let encoder = Encoder::fit(&train, &Settings::default()).unwrap();
    assert!(encoder.examples(&train).0[0].context().iter().all(|id| !id.is_special()));
    assert_eq!(encoder.vocabulary().id("<unk>"), None);
}

#[test]
fn a_huge_turn_is_cut_and_counted() {
    let huge = "word ".repeat(100_000);
    let mut dialogues: Vec<_> =
        (0..20).map(|number| Dialogue::new([format!("hi {number}"), "word".into()])).collect();
    dialogues.push(Dialogue::new([&huge, &huge]).with_facts([&huge]));
    let encoder = Encoder::fit(&dialogues, &Settings::default()).unwrap();

    let (examples, report) = encoder.examples(&dialogues);
    assert_eq!(
        [&examples[20].context(), &examples[20].facts()[0], &examples[20].reply()].map(Vec::len),
        [32, 50, 32]
    );
    assert_eq!((report.cut_turns, report.cut_replies, report.cut_fact_sentences), (2, 1, 1));
    let (prompts, report) = encoder.prompts(&dialogues);
    assert_eq!((prompts[20].context().len(), report.cut_turns), (65, 2));
}

#[test]
fn sequences_hold_uncut_turns_and_each_document_once() {
    let encoder = encoder();
    let dialogues = [["a b c d", "new"], ["b", "c"]].map(|turns| Dialogue::new(turns).with_facts(["d d\nA"]));
    let spell =
        |ids: &Vec<WordId>| ids.iter().map(|&id| encoder.vocabulary().word(id).unwrap()).collect::<String>();
    let sequences: Vec<_> = encoder.sequences(&dialogues).iter().map(spell).collect();
    assert_eq!(sequences, ["abcd", "<unk>", "b", "c", "dd", "a"]);
}

#[test]
fn an_encoder_reloads_and_stores_no_rare_word() {
    let stored = serde_json::to_string(&encoder()).unwrap();
    assert!(!stored.contains("secret"));
    assert_eq!(serde_json::from_str::<Encoder>(&stored).unwrap(), encoder());
    assert_fails_with(serde_json::from_str::<Encoder>(&stored.replace(",\"d\"", "")), "do not match");
}

#[test]
fn a_vocabulary_reloads_with_the_same_ids() {
    let vocabulary = Vocabulary::from_words(["a\u{2028}b", "c\u{2029}", "d"]).unwrap();
    let reloaded: Vocabulary = serde_json::from_str(&serde_json::to_string(&vocabulary).unwrap()).unwrap();
    assert_eq!((reloaded.id("a\u{2028}b"), reloaded.id("d")), (Some(WordId(5)), Some(WordId(7))));
    assert_fails_with(Vocabulary::from_words(["a", "a"]), "twice");
    assert_fails_with(Vocabulary::from_words(["<eos>"]), "special token");
}

#[test]
fn impossible_settings_and_an_empty_vocabulary_are_errors() {
    assert_fails_with(serde_json::from_value::<Settings>(json!({"fact": 2})), "unknown field `fact`");
    assert_fails_with(
        Encoder::fit(&[], &Settings { turn_tokens: 0, ..Settings::default() }),
        "turn_tokens is 0",
    );
    assert_fails_with(
        Encoder::fit(&[Dialogue::new(["a", "b"])], &Settings::default()),
        "of 2 words in 1 distinct",
    );
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let dialogue = |n: usize| {
        let facts = (0..9).map(|fact| format!("w{} w{}", (n % 40 + fact) % 23, fact));
        Dialogue::new([7, 11, 97].map(|period| format!("w{} w{}", n % period, n % 13))).with_facts(facts)
    };
    let dialogues: Vec<_> = (0..150).map(dialogue).collect();
    let [one, five] = [1, 5].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let encoder = Encoder::fit(&dialogues, &Settings::default()).unwrap();
            (format!("{:?}", encoder.examples(&dialogues)), encoder)
        })
    });
    assert_eq!(one, five);
}

#[test]
fn a_dialogue_repeated_with_other_facts_is_still_one_dialogue() {
    let secret = |facts| Dialogue::new(["my pin is 48213", "ok"]).with_facts([facts]);
    let encoder =
        Encoder::fit(&[secret("One."), secret("Two."), Dialogue::new(["hi", "ok"])], &Settings::default());
    let vocabulary = encoder.as_ref().unwrap().vocabulary();
    assert!(vocabulary.id("48213").is_none() && vocabulary.id("ok").is_some());
}
