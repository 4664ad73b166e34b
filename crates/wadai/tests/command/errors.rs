//! Bad input gets a message that names its cause, and a failing exit code.

use crate::support::{Folder, text};

#[test]
fn bad_data_is_refused_and_leaves_no_run() {
    let folder = Folder::new();
    folder.write("malformed.jsonl", "{\"turns\": [\"a\", \"b\"]}\n{\"turns\": [\"a\", \n");
    folder.write("empty.jsonl", "");
    folder.write("monologues.jsonl", "{\"turns\": [\"a\"]}\n");
    for (data, message) in [
        ("absent.jsonl", "error: absent.jsonl: "),
        ("malformed.jsonl", "malformed.jsonl:2: invalid JSON"),
        ("empty.jsonl", "empty.jsonl: the corpus is empty"),
        ("monologues.jsonl", "all 1 were dropped"),
    ] {
        folder.assert_fails(&format!("train {data} --out run"), message);
        folder.assert_fails(&format!("inspect {data}"), message);
    }
    assert!(!folder.path("run").exists());
}

#[test]
fn bad_options_are_named() {
    let folder = Folder::with_run();
    folder.write("rare.toml", "lexicon.min_count = 100000");
    for (arguments, message) in [
        ("train data.jsonl --out new --epoks 1", "--epoks"),
        ("train data.jsonl --out new --epochs 0", "`epochs` must be at least 1"),
        ("train data.jsonl --out new --model gpt", "topic-drifter, pmi-reward"),
        ("train data.jsonl --out new --model topic-drifter --alpha 0.5", "topic-drifter has no reward"),
        ("train data.jsonl --out new --model pmi-reward --alpha 2", "`alpha` must be from 0 to 1"),
        ("train data.jsonl --out new --model pmi-reward --config rare.toml", "nothing to reward"),
        ("train data.jsonl --out new --vectors absent.txt", "absent.txt: "),
        ("reply run --decode best", "greedy, beam, top-k"),
        ("reply run --beams 3", "--beams needs --decode beam"),
        ("reply run --batch-size 0", "batch size"),
        ("reply run --max-length 100000", "1000"),
        ("reply run absent.txt", "absent.txt: "),
        ("reply absent", "absent: there is no run here"),
        ("eval run --split final", "train, valid and test"),
    ] {
        folder.assert_fails(arguments, message);
    }
}

#[test]
fn an_absent_device_is_refused_before_anything_is_read_or_written() {
    let folder = Folder::new();
    for command in ["train absent.jsonl --out run", "reply run", "eval run"] {
        folder.assert_fails(&format!("{command} --device cuda:999"), "the device cuda:999 is not available");
        folder.assert_fails(&format!("{command} --device tpu"), "cpu, cuda or cuda:N");
    }
    assert!(!folder.path("run").exists());
}

#[cfg(not(feature = "mpi"))]
#[test]
fn a_build_without_mpi_refuses_to_be_one_of_several_ranks() {
    let folder = Folder::new();
    let output =
        folder.command("train data.jsonl --out run").env("OMPI_COMM_WORLD_SIZE", "2").output().unwrap();
    assert!(text(output.stderr).contains("lacks the `mpi` feature") && !folder.path("run").exists());
}

#[test]
fn bad_settings_are_named_with_their_file() {
    let folder = Folder::new();
    for (settings, message) in [
        ("seed = 1\n[training]\nepoch = 3", "line 3"),
        ("[training]\nepoch = 3", "unknown field `epoch`"),
        ("hidden = 0", "bad.toml: `hidden` must be from 1 to 2,048"),
        ("[lexicon]\nmin_count = 0", "bad.toml: `min_count` must be at least 1"),
    ] {
        folder.write("bad.toml", settings);
        folder.assert_fails("train data.jsonl --out run --config bad.toml", message);
    }
}

#[test]
fn the_lines_before_a_malformed_prompt_get_their_replies() {
    let output = Folder::with_run().run("reply run", "hello\nbye\n{\"turns\": 3}\nagain\n");
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(text(output.stdout).lines().count(), 2);
    assert!(text(output.stderr).contains("standard input:3: \"turns\" is a number"));
}

#[test]
fn text_from_a_file_cannot_drive_the_terminal() {
    let folder = Folder::new();
    folder.write("bad.toml", "\"\\u001b[2J\" = 1");
    folder.assert_fails("inspect data.jsonl --config bad.toml", "unknown field `\\u{1b}[2J`");
}
