//! The cache spares work, and changes nothing else.

use std::fs;
use std::path::PathBuf;

use crate::support::Folder;

/// The bytes of a run that was trained with `cache`.
fn train(folder: &Folder, cache: &str, options: &str) -> [Vec<u8>; 3] {
    let mut command = folder.command(&format!("train {options} --out run --overwrite"));
    let output = command.env("WADAI_CACHE", cache).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    ["vectors", "neighbours", "weights"].map(|name| folder.read(&format!("run/{name}.safetensors")))
}

fn entries(folder: &Folder) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder.path("cache")).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

const USUAL: &str = "data.jsonl --config tiny.toml";

#[test]
fn a_run_is_the_same_with_a_cache_that_is_off_empty_full_damaged_or_unusable() {
    let folder = Folder::new();
    let expected = train(&folder, "off", USUAL);
    assert!(!folder.path("off").exists());
    for _ in 0..2 {
        assert!(train(&folder, "cache", USUAL) == expected);
    }
    let damages: [fn(&mut Vec<u8>); 2] = [Vec::clear, |bytes| *bytes.iter_mut().nth_back(7).unwrap() ^= 1];
    for damage in damages {
        for path in entries(&folder) {
            let mut bytes = fs::read(&path).unwrap();
            damage(&mut bytes);
            fs::write(path, bytes).unwrap();
        }
        assert!(train(&folder, "cache", USUAL) == expected);
    }
    assert!(train(&folder, "data.jsonl/cache", USUAL) == expected);
}

#[test]
fn other_data_and_settings_get_entries_of_their_own() {
    let folder = Folder::new();
    train(&folder, "cache", USUAL);
    let data = String::from_utf8(folder.read("data.jsonl")).unwrap();
    folder.write("other.jsonl", data.replace("every Friday", "Friday every"));
    for (name, key) in [("window", "window = 3"), ("neighbours", "neighbours = 2")] {
        folder.write(
            &format!("{name}.toml"),
            format!("hidden = 8\ntraining.max_steps = 3\n[topics]\ndimension = 8\n{key}"),
        );
    }
    for (options, new_entries) in [
        ("other.jsonl --config tiny.toml", 2),
        ("data.jsonl --config tiny.toml --seed 1", 0),
        ("data.jsonl --config window.toml", 2),
        ("data.jsonl --config neighbours.toml", 1),
        ("data.jsonl --config tiny.toml --batch-size 5", 0),
    ] {
        let before = entries(&folder).len();
        assert!(train(&folder, "cache", options) == train(&folder, "off", options), "{options}");
        assert_eq!(entries(&folder).len() - before, new_entries, "{options}");
    }
}

#[cfg(unix)]
#[test]
fn entries_are_private_hold_no_words_and_are_used_again() {
    use std::os::unix::fs::MetadataExt;

    let folder = Folder::new();
    let files = || {
        train(&folder, "cache", USUAL);
        entries(&folder).iter().map(|path| path.metadata().unwrap().ino()).collect::<Vec<_>>()
    };
    assert_eq!(files(), files());
    assert_eq!(folder.path("cache").metadata().unwrap().mode() & 0o077, 0);
    for path in entries(&folder) {
        assert_eq!(path.metadata().unwrap().mode() & 0o077, 0);
        assert!(!String::from_utf8_lossy(&fs::read(path).unwrap()).contains("violin"));
    }
}
