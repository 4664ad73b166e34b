//! `wadai train --from`

use std::sync::atomic::{AtomicBool, Ordering};

use wadai::corpus::{Corpus, Dialogue};
use wadai::{Progress, Run, RunFolder, Settings};

use crate::support::Folder;

/// With `few.jsonl`, which has the new word "zorblax".
fn folder(options: &str) -> Folder {
    let folder = Folder::new();
    folder.stdout(&format!("train data.jsonl --config tiny.toml --out run {options}"));
    let line = |gate| format!("{{\"turns\": [\"Is the tulip at gate {gate}?\", \"Try the zorblax.\"]}}\n");
    folder.write("few.jsonl", (0..40).map(line).collect::<String>());
    folder
}

#[test]
fn words_weights_and_tables_carry_over() {
    for model in ["topic-drifter", "pmi-drifter", "pmi-reward", "kg-s2s"] {
        let folder = folder(&format!("--model {model} --max-steps 30 --set training.learning_rate=0.02"));
        // With no new word and next to no learning, it is the same model.
        let folds = if model == "pmi-drifter" { 5 } else { 1 };
        folder.stdout(&format!(
            "train data.jsonl --from run --out same --max-steps 1 --set training.learning_rate=1e-9 --set pmi_drifter.folds={folds}"
        ));
        folder
            .stdout("train few.jsonl --from run --out wider --max-steps 1 --set training.learning_rate=1e-9");
        let [before, same, wider] = ["run", "same", "wider"].map(|run| {
            folder.json(&format!("eval {run} data.jsonl --split test --max-length 2"))["perplexity"]
                .as_f64()
                .unwrap()
        });
        assert!(
            (same / before - 1.).abs() < 0.01 && (wider / before - 1.).abs() < 0.1,
            "{model}: {before} {same} {wider}"
        );

        let [run, wider] = ["run", "wider"].map(|name| Run::load(folder.path(name)).unwrap());
        let [old, new] = [&run, &wider].map(|run| run.encoder().vocabulary());
        assert!(old.words().all(|(id, word)| new.id(word) == Some(id)));
        assert!(old.id("zorblax").is_none() && new.id("zorblax").is_some());
        let offered = |run: &Run| {
            let reply = run.reply(&[Dialogue::new(["the tulip"])], &run.decoding()).unwrap().0.remove(0);
            (reply.drift_words, reply.predicted_words)
        };
        assert_eq!(offered(&run), offered(&wider));
    }
}

#[test]
fn new_words_are_learnt_from_an_export_that_a_settings_file_names() {
    let folder = folder("--model s2s");
    folder.stdout("export run --out settings/shared");
    folder.write("settings/tune.toml", "from = 'shared'\n[training]\nmax_steps = 100\nlearning_rate = 0.03");
    folder.stdout("train few.jsonl --config settings/tune.toml --out tuned");
    assert_eq!(
        folder.succeed("reply tuned --decode greedy", "Is the tulip at gate 3?").0,
        "try the zorblax.\n"
    );
}

#[test]
fn conflicts_are_named() {
    let folder = folder("--model topic-drifter");
    for (options, expected) in [
        ("--model s2s", "`model` was \"topic-drifter\" and is now \"s2s\""),
        ("--set hidden=9", "`hidden` was 8"),
        ("--vectors glove.txt", "`vectors`"),
        ("--set topics.neighbours=2", "`topics.neighbours`"),
        ("--language japanese", "English, by rule"),
    ] {
        folder.assert_fails(&format!("train few.jsonl --from run --out tuned {options}"), expected);
    }
    folder.assert_fails("train few.jsonl --from run --out ./run --overwrite", "the run to start from");
    folder.assert_fails("train few.jsonl --from absent --out tuned", "there is no run here");
    folder.stdout("train data.jsonl --config tiny.toml --out other");
    folder.assert_fails(
        "train data.jsonl --config tiny.toml --out other --resume --from run",
        "`from` was unset",
    );
}

#[test]
fn a_stopped_tuning_resumes_to_the_same_weights() -> wadai::Result<()> {
    let folder = folder("--model pmi-drifter");
    let mut settings = Settings::starting_from(folder.path("run"))?;
    settings.training.max_steps = Some(20);
    let (corpus, stop) = (Corpus::read(folder.path("few.jsonl"))?, AtomicBool::new(false));
    let stop_on_saving =
        |news: Progress| _ = stop.fetch_or(matches!(news, Progress::Saved(_)), Ordering::Relaxed);
    let run = RunFolder::create(folder.path("stopped"))?.train(&corpus, &settings, &stop, stop_on_saving)?;
    assert!(!run.history().finished);
    for out in ["stopped", "whole"] {
        folder.stdout(&format!("train few.jsonl --from run --max-steps 20 --resume --out {out}"));
    }
    assert!(folder.read("stopped/weights.safetensors") == folder.read("whole/weights.safetensors"));
    Ok(())
}

#[test]
fn what_the_first_run_learnt_is_not_foretold_validated_or_scored() {
    let folder = Folder::new();
    let all = String::from_utf8(folder.read("data.jsonl")).unwrap();
    folder.write("whole/train.jsonl", all);
    for split in ["valid", "test"] {
        folder.write(
            &format!("whole/{split}.jsonl"),
            format!("{{\"turns\": [\"Is this {split}?\", \"It is.\"]}}"),
        );
    }
    folder.stdout("train whole --config tiny.toml --model pmi-drifter --out run");
    let tune = "train data.jsonl --from run --max-steps 1 --out tuned";
    folder.assert_fails(tune, "would give their replies away");
    let history = folder.json(&format!("{tune} --set pmi_drifter.folds=5"));
    assert!(history["epochs"][0]["perplexity"].is_null(), "{history}");
    folder.assert_fails(
        "compare data.jsonl --models pmi-drifter --set from=run --out compared",
        "has learnt every dialogue of the test split",
    );
}
