//! Run folders are safe, reproducible and movable.

use std::fs;

use wadai::RunFolder;

use crate::support::{Folder, text};

const TRAIN: &str = "train data.jsonl --config tiny.toml";

#[test]
fn a_run_is_replaced_only_when_asked_and_only_by_one_that_can_train() {
    let folder = Folder::with_run();
    folder.write("run/notes.txt", "mine");
    let weights = folder.read("run/weights.safetensors");

    folder.assert_fails(&format!("{TRAIN} --out run --seed 1"), "--overwrite");
    folder.assert_fails(&format!("{TRAIN} --out run --overwrite --vectors absent.txt"), "absent.txt");
    assert_eq!(folder.read("run/weights.safetensors"), weights);

    folder.stdout(&format!("{TRAIN} --out run --overwrite --model pmi-reward"));
    assert_ne!(folder.read("run/weights.safetensors"), weights);
    assert!(!folder.path("run/neighbours.safetensors").exists());
    assert_eq!(folder.read("run/notes.txt"), b"mine");
}

#[test]
fn someone_elses_folder_is_left_alone() {
    let folder = Folder::new();
    folder.write("mine/weights.safetensors", "mine");
    for _ in 0..2 {
        folder.assert_fails(&format!("{TRAIN} --out mine"), "not empty");
        folder.assert_fails(&format!("{TRAIN} --out mine --resume"), "not empty");
        folder.assert_fails(
            &format!("{TRAIN} --out mine --overwrite"),
            "weights.safetensors: this is not part of a whole run",
        );
    }
    assert_eq!(fs::read_dir(folder.path("mine")).unwrap().count(), 1);
}

#[test]
fn a_run_that_lost_its_manifest_is_not_started_again() {
    let folder = Folder::with_run();
    fs::remove_file(folder.path("run/run.json")).unwrap();
    folder.assert_fails(&format!("{TRAIN} --out run --resume"), "not empty");
}

#[test]
fn a_folder_that_is_being_trained_into_is_refused() {
    let folder = Folder::new();
    let claim = RunFolder::create(folder.path("run")).unwrap();
    folder.assert_fails(&format!("{TRAIN} --out run"), "another training");
    drop(claim);
    folder.stdout(&format!("{TRAIN} --out run"));
}

#[test]
fn one_seed_gives_the_same_bytes() {
    let folder = Folder::new();
    for model in ["topic-drifter", "pmi-reward"] {
        let [first, again, other] = [7, 7, 8].map(|seed| {
            folder.stdout(&format!("{TRAIN} --out run --overwrite --model {model} --seed {seed}"));
            (folder.read("run/weights.safetensors"), folder.succeed("reply run", "the violin\n").0)
        });
        assert!(first == again && first.0 != other.0, "{model}");
    }
}

#[test]
fn exact_changes_the_training_and_is_not_stored() {
    let folder = Folder::with_wide_vocabulary();
    let train = "train wide.jsonl --config wide.toml --max-steps 2 --resume";
    folder.stdout(&format!("{train} --out fast"));
    folder.stdout(&format!("{train} --out exact --exact --device cpu"));
    assert!(folder.read("fast/weights.safetensors") != folder.read("exact/weights.safetensors"));
    assert!(folder.read("fast/run.json") == folder.read("exact/run.json"));
}

#[test]
fn a_moved_run_replies_without_its_data() {
    let folder = Folder::with_run();
    let before = folder.succeed("reply run", "the violin\n");
    fs::rename(folder.path("run"), folder.path("moved")).unwrap();
    fs::remove_file(folder.path("data.jsonl")).unwrap();
    assert_eq!(folder.succeed("reply moved", "the violin\n"), before);
    folder.assert_fails("eval moved", "if it has moved");
}

#[test]
fn a_damaged_mismatched_or_newer_run_is_refused_by_file() {
    let folder = Folder::with_run();
    folder
        .write("fewer.jsonl", text(folder.read("data.jsonl")).lines().skip(9).collect::<Vec<_>>().join("\n"));
    folder.stdout("train fewer.jsonl --config tiny.toml --out other");
    for name in [
        "run.json",
        "encoder.json",
        "weights.safetensors",
        "neighbours.safetensors",
        "trained-on.safetensors",
    ] {
        let (path, whole) = (format!("run/{name}"), folder.read(&format!("run/{name}")));
        folder.write(&path, &whole[..whole.len() / 2]);
        folder.assert_fails("reply run", name);
        if name != "run.json" {
            folder.write(&path, folder.read(&format!("other/{name}")));
            folder.assert_fails(
                "reply run",
                &format!("{name}: the file is damaged, or belongs to another run"),
            );
        }
        folder.write(&path, whole);
    }
    folder.write("run/run.json", "[".repeat(10_000));
    folder.assert_fails("reply run", "run.json");
    folder.write("run/run.json", r#"{"format_version": 99}"#);
    folder.assert_fails("reply run", "format version 99");
}
