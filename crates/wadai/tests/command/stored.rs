//! Runs saved in each format version keep opening. Never regenerate these fixtures: add new ones.

use serde_json::Value;

use crate::support::Folder;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.copy_fixture("run-v1");
    folder
}

#[test]
fn version_1_runs_score_as_they_did_when_saved() {
    let folder = folder();
    for (run, data, word, perplexity) in [
        ("drifter", "en.jsonl", "the", 30.5417),
        ("reward", "ja.jsonl", "猫", 3.56054),
        ("joined", "en.jsonl", "the", 21.8902),
    ] {
        let scores = folder.json(&format!("eval run-v1/{run} run-v1/{data} --split valid"));
        assert!((scores["perplexity"].as_f64().unwrap() / perplexity - 1.).abs() < 1e-4, "{run}: {scores}");
        assert!(folder.json(&format!("neighbours run-v1/{run} {word}"))[0]["word"].is_string());
    }
    let reply: Value = serde_json::from_str(&folder.succeed("reply run-v1/reward --json", "猫").0).unwrap();
    assert!(reply["predicted_words"].as_array().unwrap().contains(&"図書館".into()), "{reply}");
}

#[test]
fn a_version_1_checkpoint_resumes() {
    let resume = "train run-v1/en.jsonl --config run-v1/drifter.toml --model topic-drifter --out run-v1/drifter --resume";
    let (result, notes) = folder().succeed(resume, "");
    assert!(notes.contains("steps already done") && result.contains("finished after 200 steps"), "{notes}");
}
