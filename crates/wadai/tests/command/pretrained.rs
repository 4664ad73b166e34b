//! Runs that steer a pretrained model. The models are tiny and random, so any word of theirs is due to steering.

use std::fs;

use serde_json::Value;

use crate::support::Folder;

const PROMPTS: &str = "I love the violin.\n\n{\"turns\": [\"Hi.\", \"Where can I observe the aurora?\"], \"facts\": [\"It glows.\"]}\n";
const TRAIN: &str = "train data.jsonl --config small.toml --model pretrained";

/// With a copy of the tiny model `name` in `models/tiny`, and a run of it in `run`.
fn steering(name: &str) -> Folder {
    let folder = Folder::new();
    folder.copy_language_model(name, "models/tiny");
    let corpus = "[corpus]\ncontext_turns = 2\nturn_tokens = 12\nfacts = 1\nfact_tokens = 5";
    let pretrained = "[pretrained]\nmodel = 'models/tiny'\ninstructions = 'Chat.'\nlexicon_bonus = 20\nneighbour_bonus = 20";
    folder.write("small.toml", format!("topics.dimension = 8\n{corpus}\n{pretrained}"));
    assert!(folder.stdout(&format!("{TRAIN} --out run")).starts_with("run: ready to steer "));
    folder
}

fn replies(folder: &Folder, options: &str) -> Vec<Value> {
    let lines = folder.succeed(&format!("reply {options} --json"), PROMPTS).0;
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn drifted(reply: &Value) -> bool {
    reply["origins"].as_array().unwrap().iter().any(|said| said["origin"] == "drift")
}

fn count(reply: &Value, word: &str) -> usize {
    reply["words"].as_array().unwrap().iter().filter(|said| *said == word).count()
}

#[test]
fn drift_scales_the_bonus_with_a_chat_template_or_without() {
    for folder in ["llama", "gpt2"].map(steering) {
        let [never, auto, half] =
            ["never", "auto", "0.5"].map(|drift| replies(&folder, &format!("run --drift {drift}")));
        assert_eq!(
            [&never, &auto].map(|all| Vec::from_iter(all.iter().map(drifted))),
            [[false; 3], [true, false, true]]
        );
        assert_eq!(auto, half);
        assert_eq!(auto, replies(&folder, "run --batch-size 1"));
        for reply in auto {
            let pieces =
                reply["origins"].as_array().unwrap().iter().map(|said| said["text"].as_str().unwrap());
            assert_eq!(pieces.collect::<String>(), reply["reply"]);
        }
        assert_eq!(folder.succeed("reply run", PROMPTS).0.lines().count(), 3);
        assert!(folder.succeed("chat run", "I love the violin.\n/why\n").0.contains("drifted from"));
    }
}

#[test]
fn it_takes_every_method_and_any_word() {
    let folder = steering("llama");
    folder.stdout("train data.jsonl --config tiny.toml --model reverse --out reverse");
    for method in ["greedy", "beam", "sample", "mbr", "specific", "mmi --reverse reverse --beams 3"] {
        assert!(drifted(&replies(&folder, &format!("run --decode {method}"))[0]), "{method}");
    }
    let led = "run --decode greedy --drift never --max-length 40 --towards zq";
    assert!(replies(&folder, led).iter().all(|reply| count(reply, "zq") == 1));
    for reply in replies(&folder, &format!("{led} --stop zq")) {
        assert!(reply["reply"].as_str().unwrap().to_lowercase().ends_with("zq"), "{reply}");
    }
    let free = &replies(&folder, "run --decode greedy")[0];
    let word = free["drift_words"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(Value::as_str)
        .find(|word| count(free, word) > 0)
        .unwrap();
    assert_eq!(count(&replies(&folder, &format!("run --decode greedy --avoid {word}"))[0], word), 0);
}

#[test]
fn it_is_scored_by_the_measures_that_apply() {
    let folder = steering("llama");
    let systems = "[[compare.systems]]\nname = 'bonus'\n[[compare.systems]]\nname = 'prompt'\npretrained.words_in_prompt = true\n\
                   [[compare.systems]]\nname = 'plain'\ndecoding.drift = 'never'\n[compare]\nexamples = 9";
    folder.write(
        "plan.toml",
        [b"model = 'pretrained'\n", &folder.read("small.toml")[..], b"\n", systems.as_bytes()].concat(),
    );
    let comparison = folder.json("compare data.jsonl --config plan.toml --out results");
    let row =
        |name: &str| comparison["rows"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap();
    let [bonus, prompt, plain] = ["bonus", "prompt", "plain"].map(row);
    assert_eq!(bonus["examples"], 9);
    assert!(bonus["own_drift_share"].as_f64() > Some(0.5));
    assert_eq!([&prompt["own_drift_share"], &plain["own_drift_share"]], [0., 0.]);
    assert_ne!(prompt["unsteered_perplexity"], plain["unsteered_perplexity"]);

    for scores in [bonus, &folder.json("eval run")] {
        assert!(scores["perplexity"].is_null() && scores["predictor_f1"].is_null());
        assert!(scores["coherence"].is_f64() && scores["unsteered_perplexity"].is_f64());
    }
}

#[test]
fn a_run_names_its_model_and_holds_no_weights() {
    let folder = steering("llama");
    assert!(!folder.path("run/weights.safetensors").exists());
    assert_eq!(folder.json(&format!("{TRAIN} --out run --resume"))["finished"], true);
    folder.assert_fails("train data.jsonl --from run --out tuned", "no weights of its own");
    folder.stdout("export run --out shared");
    assert!(!String::from_utf8(folder.read("shared/run.json")).unwrap().contains("models"));

    let before = replies(&folder, "run");
    fs::rename(folder.path("models/tiny"), folder.path("tiny")).unwrap();
    folder.assert_fails("reply run", "config.json is missing");
    assert_eq!(replies(&folder, "shared"), before);
}

#[test]
fn what_cannot_be_run_is_named() {
    let folder = steering("gpt2");
    folder.write("bert/config.json", r#"{"model_type": "bert"}"#);
    folder.assert_fails(
        &format!("{TRAIN} --language-model bert --out a"),
        "the architecture bert is not supported",
    );
    folder.assert_fails(&format!("{TRAIN} --set pretrained.topic_bonus=1e9 --out a"), "a bonus must be from");
    folder.assert_fails("train data.jsonl --language-model models/tiny --out a", "--model pretrained");
    folder.write("prompts.txt", "Hello.");
    folder.assert_fails("reply run prompts.txt --max-length 160", "past the model's limit of 160");
}

#[test]
fn a_turn_too_long_for_the_model_is_cut_and_a_reply_ends_on_a_whole_character() {
    let prompts = format!("Hello.\n{}\n{}\n", "zq".repeat(2000), "話題".repeat(500));
    for folder in ["llama", "gpt2"].map(steering) {
        let replies = folder.succeed("reply run --decode sample --n-best 20", &prompts).0;
        assert_eq!(replies.lines().count(), 3);
        assert!(replies.split(['\t', '\n']).all(|reply| !reply.ends_with(char::REPLACEMENT_CHARACTER)));
    }
}

#[test]
fn a_config_that_does_not_fit_the_weights_is_refused() {
    let folder = steering("llama");
    let config: Value = serde_json::from_slice(&folder.read("models/tiny/config.json")).unwrap();
    folder.write("models/tiny/generation_config.json", "{}");
    for (key, value, expected) in
        [("num_hidden_layers", 1, "more layers"), ("eos_token_id", 99_999, "eos_token_id")]
    {
        let mut config = config.clone();
        config[key] = value.into();
        folder.write("models/tiny/config.json", config.to_string());
        folder.assert_fails("reply run", expected);
    }
}
