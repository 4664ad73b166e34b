//! Reranking by a reverse model.

use serde_json::{Value, json};
use wadai::corpus::{Corpus, Split};
use wadai::{DecodingChoices, Measure, MethodName, Run};

use crate::support::Folder;

/// Three replies in four are the same dull one, and the rest tell which question they answer.
fn with_dull_replies() -> Folder {
    let folder = Folder::new();
    let line = |number: usize| {
        let (question, answer) = [("cat", "meow"), ("dog", "woof"), ("cow", "moo")][number % 3];
        let reply = if number.is_multiple_of(4) { answer } else { "hmm" };
        format!("{}\n", json!({"turns": [format!("{number}"), question, reply]}))
    };
    folder.write("dull.jsonl", (0..600).map(line).collect::<String>());
    folder.write(
        "small.toml",
        "hidden = 8\ntopics.dimension = 8\ntraining = { epochs = 8, learning_rate = 0.02 }",
    );
    folder.stdout("train dull.jsonl --config small.toml --model pgn --out run");
    folder.stdout("train dull.jsonl --config small.toml --model reverse --out reverse");
    folder
}

#[test]
fn mmi_prefers_the_reply_that_tells_its_prompt() {
    let folder = with_dull_replies();
    let prompts =
        ["cat", "dog", "cow"].map(|question| json!({"turns": ["7", question]}).to_string()).join("\n");
    let reply = |options: &str| folder.succeed(&format!("reply run --beams 2 {options}"), &prompts).0;
    assert_eq!(reply("--decode beam"), "hmm\nhmm\nhmm\n");
    assert_eq!(reply("--reverse reverse --lambda 0"), "hmm\nhmm\nhmm\n");
    for options in ["--pooling sum", "--pooling mean --batch-size 1"] {
        assert_eq!(reply(&format!("--reverse reverse --lambda 0.9 {options}")), "meow\nwoof\nmoo\n");
    }
}

#[test]
fn eval_tunes_lambda_on_the_validation_split() {
    let folder = Folder::with_run();
    folder.stdout("train data.jsonl --config tiny.toml --model reverse --out reverse");
    let (run, reverse) = (Run::load(folder.path("run")).unwrap(), Run::load(folder.path("reverse")).unwrap());
    let (run, corpus) =
        (run.with_reverse(reverse).unwrap(), Corpus::read(folder.path("data.jsonl")).unwrap());
    let bleu = |tenths: u8| {
        let mut choices = DecodingChoices::default();
        (choices.method, choices.lambda) = (Some(MethodName::Mmi), Some(f32::from(tenths) / 10.));
        (choices.beams, choices.max_length) = (Some(4), Some(6));
        let evaluation = run.evaluate(corpus.split(Split::Valid), &choices.decoding(run.settings()).unwrap());
        evaluation.unwrap().scores.measures.get(Measure::Bleu2).unwrap().value
    };
    let scores = Vec::from_iter((0..=10).map(bleu));
    let best = scores.iter().copied().fold(0., f64::max);
    assert!(scores.iter().any(|&score| score < best), "lambda makes no difference: {scores:?}");

    let tuned: Value = folder.json("eval run --reverse reverse --beams 4 --max-length 6");
    let tenths = (10. * tuned["decoding"]["reranking"]["mmi"]["lambda"].as_f64().unwrap()).round() as usize;
    assert_eq!(Some(tenths), scores.iter().position(|&score| score == best));
}

#[test]
fn each_model_keeps_to_its_direction() {
    let folder = Folder::with_run();
    folder.stdout("train data.jsonl --config tiny.toml --model reverse --out reverse");
    folder.stdout("train data.jsonl --config tiny.toml --model reverse --tokenized --out spaced");
    folder.assert_fails("eval reverse", "a reverse model does not reply");
    folder.assert_fails("eval run --reverse run", "--model reverse, not topic-drifter");
    folder.assert_fails("eval run --reverse spaced", "splits text into other words");
    folder.assert_fails("eval run --decode mmi", "needs --reverse");
    folder.assert_fails("eval run --reverse reverse --decode beam", "--reverse needs --decode mmi");
    folder.assert_fails("eval run --lambda 0.5", "--lambda needs --decode mmi");
    folder.assert_fails("eval run --reverse reverse --lambda 2", "lambda");
}
