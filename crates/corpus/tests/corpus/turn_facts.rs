use wadai_corpus::{Corpus, Dialogue, Document, Encoder, Example, Settings};

use crate::formats::sample;

fn facts(example: &Example, encoder: &Encoder) -> Vec<String> {
    example.facts().iter().map(|fact| encoder.decode(fact, example)).collect()
}

fn fit(train: &[Dialogue], min_dialogues: usize) -> Encoder {
    Encoder::fit(train, &Settings { min_dialogues, ..Settings::default() }).unwrap()
}

#[test]
fn each_reply_has_its_speakers_facts() {
    let corpus = Corpus::read(sample("topical_chat")).unwrap();
    let encoder = fit(corpus.dialogues(), 1);
    let (examples, report) = encoder.examples(corpus.dialogues());
    let chosen: Vec<_> = examples.iter().map(|example| facts(example, &encoder)).collect();
    assert_eq!(chosen, [["bees make honey."], ["a ferry carries people and cars."]]);
    assert_eq!((report.turns, report.fact_sentences), (3, 2));
    assert!(encoder.vocabulary().id("honey").is_some());
    assert_eq!(facts(&encoder.prompts(corpus.dialogues()).0[0], &encoder), ["bees make honey."]);
}

#[test]
fn only_replies_to_learn_become_examples() {
    let corpus = Corpus::read(sample("messages.jsonl")).unwrap();
    let encoder = fit(corpus.dialogues(), 1);
    let (examples, _) = encoder.examples(corpus.dialogues());
    let mut replies: Vec<_> =
        examples.iter().map(|example| encoder.decode(&example.reply(), example)).collect();
    replies.sort();
    assert_eq!(replies, ["at noon.", "until six.", "yes, that one."]);
}

#[test]
fn a_background_acts_as_facts_after_a_dialogues_own_but_is_analysed_once() {
    let encoder = fit(&[Dialogue::new(["the a .", "is"])], 1);
    let shared = ["The zorb is red.", "A quill is long.", "Gulls fly.", "Crabs walk."];
    let dialogue = Dialogue::new(["Is a quill near the zorb?", "The zorb is blue, a fig is."]);
    let own = ["The zorb is blue.", "A fig is soft."];
    let layered = dialogue
        .clone()
        .with_facts(own.into_iter().chain(["Gulls fly."]))
        .with_background(&Document::new(shared));
    let (examples, _) =
        encoder.examples(&[layered.clone(), dialogue.clone().with_facts(own.into_iter().chain(shared))]);
    assert_eq!(facts(&examples[0], &encoder), facts(&examples[1], &encoder));
    assert_eq!(
        encoder.decode(&examples[0].reply(), &examples[0]),
        encoder.decode(&examples[1].reply(), &examples[1])
    );

    let (_, report) = encoder.examples(&[layered, dialogue.with_background(&Document::new(shared))]);
    assert_eq!((report.fact_sentences, report.repeated_fact_sentences), (6, 1));
}

#[test]
fn a_backgrounds_words_are_in_each_dialogue_that_has_it() {
    let background = Document::new(["zorb"]);
    let train = [["a", "b"], ["a", "c"]].map(|turns| Dialogue::new(turns).with_background(&background));
    let encoder = fit(&train, 2);
    assert_eq!(["a", "b", "zorb"].map(|word| encoder.vocabulary().id(word).is_some()), [true, false, true]);
    assert_eq!(encoder.sequences(&train).len(), 5);
}
