//! A folder to run the command in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

const FIXTURE: &str = include_str!("../../../../fixtures/dialogues.jsonl");
const TINY: &str = "hidden = 8\n[topics]\ndimension = 8\n[training]\nmax_steps = 3\n";

/// Holds `data.jsonl`, the fixture, and `tiny.toml`, settings that train in a moment.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("data.jsonl", FIXTURE);
        folder.write("tiny.toml", TINY);
        folder
    }

    /// With a tiny Topic Drifter in `run`.
    pub fn with_run() -> Self {
        let folder = Self::new();
        folder.stdout("train data.jsonl --config tiny.toml --model topic-drifter --out run");
        folder
    }

    /// With `wide.jsonl`, whose 6,000 words are enough to be sampled, and `wide.toml` for it.
    pub fn with_wide_vocabulary() -> Self {
        let word = |number: usize| {
            (number % 6000).to_string().bytes().map(|digit| char::from(digit + 49)).collect::<String>()
        };
        let turn = |first: usize| (first..first + 10).map(word).collect::<Vec<_>>().join(" ");
        let line =
            |number: usize| format!("{}\n", json!({"turns": [turn(7 * number), turn(7 * number + 10)]}));
        let folder = Self::new();
        folder.write("wide.jsonl", (0..1000).map(line).collect::<String>());
        folder.write(
            "wide.toml",
            "hidden = 8\ntopics.dimension = 8\nlexicon.min_count = 1\ntraining.objective.dropout = 0.1",
        );
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Copies a file or folder from the fixtures to the same name here.
    pub fn copy_fixture(&self, name: &str) {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(name);
        let Ok(entries) = fs::read_dir(&source) else { return self.write(name, fs::read(source).unwrap()) };
        entries
            .for_each(|entry| self.copy_fixture(&format!("{name}/{}", entry.unwrap().file_name().display())));
    }

    /// Copies one of the tiny random language models to the folder `to`.
    #[cfg(feature = "pretrained")]
    pub fn copy_language_model(&self, name: &str, to: &str) {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../pretrained/tests/models").join(name);
        for file in fs::read_dir(source).unwrap().map(Result::unwrap) {
            self.write(&format!("{to}/{}", file.file_name().display()), fs::read(file.path()).unwrap());
        }
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The command, kept away from the user's cache.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wadai"));
        command.current_dir(&self.0).args(arguments.split(' ')).env("WADAI_CACHE", "off");
        command
    }

    /// Starts the command and leaves it running.
    pub fn spawn(&self, arguments: &str) -> Child {
        self.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    pub fn run(&self, arguments: &str, input: &str) -> Output {
        assert_cmd::Command::from_std(self.command(arguments)).write_stdin(input).output().unwrap()
    }

    /// The stdout and stderr of a command that must succeed.
    #[track_caller]
    pub fn succeed(&self, arguments: &str, input: &str) -> (String, String) {
        let Output { status, stdout, stderr } = self.run(arguments, input);
        assert!(status.success(), "wadai {arguments}: {}", text(stderr));
        (text(stdout), text(stderr))
    }

    #[track_caller]
    pub fn stdout(&self, arguments: &str) -> String {
        self.succeed(arguments, "").0
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.stdout(&format!("{arguments} --json"))).unwrap()
    }

    /// The command fails without a panic or a result, and its message holds `expected`.
    #[track_caller]
    pub fn assert_fails(&self, arguments: &str, expected: &str) {
        let Output { status, stdout, stderr } = self.run(arguments, "");
        let stderr = text(stderr);
        assert!(matches!(status.code(), Some(1 | 2)), "wadai {arguments} ended with {status}: {stderr}");
        assert!(stderr.contains(expected), "wadai {arguments}: {expected:?} is not in {stderr:?}");
        assert_eq!(text(stdout), "");
    }
}

/// Whether `name` appeared before `child` ended.
pub fn wait_for(folder: &Folder, name: &str, child: &mut Child) -> bool {
    while !folder.path(name).exists() {
        if child.try_wait().unwrap().is_some() {
            return false;
        }
        thread::sleep(Duration::from_micros(100));
    }
    true
}

pub fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}
