//! `wadai train` under Open MPI's `mpirun`, on this machine.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;
use wadai::Run;

use crate::support::{Folder, text, wait_for};

const SMALL: &str =
    "hidden = 8\ntopics.dimension = 8\n[training]\nlearning_rate = 5e-3\nobjective.dropout = 0.1";
const TRAIN: &str = "train data.jsonl --config small.toml --json";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("small.toml", SMALL);
    folder
}

/// Starts `ranks` of the command. Each first notes its process id in `rank-N`, and `{rank}` in `arguments`
/// is its number. A job that hangs is ended.
fn launch(folder: &Folder, ranks: usize, arguments: &str) -> Child {
    const RANK: &str = "${OMPI_COMM_WORLD_RANK}";
    let script = format!("echo $$ > rank-{RANK} && exec \"$0\" {}", arguments.replace("{rank}", RANK));
    let options = "--allow-run-as-root --oversubscribe --bind-to none --timeout 200 \
                   --mca btl self,vader --mca mpi_yield_when_idle 1";
    Command::new("mpirun")
        .args(options.split(' '))
        .args(["-n", &ranks.to_string(), "sh", "-c", &script, env!("CARGO_BIN_EXE_wadai")])
        .current_dir(folder.path("."))
        .env("WADAI_CACHE", "off")
        // Jobs that start at once would race to make the same folder for their sessions.
        .env("TMPDIR", folder.path(""))
        .env_remove("RAYON_NUM_THREADS")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("these tests need Open MPI's mpirun")
}

/// The history and the notes of a job that must succeed.
#[track_caller]
fn succeed(folder: &Folder, ranks: usize, arguments: &str) -> (Value, String) {
    let Output { status, stdout, stderr } = launch(folder, ranks, arguments).wait_with_output().unwrap();
    assert!(status.success(), "{arguments}: {}", text(stderr));
    (serde_json::from_slice(&stdout).expect("one rank prints one result"), text(stderr))
}

/// The job ends by itself, and one rank says why.
#[track_caller]
fn assert_fails(folder: &Folder, arguments: &str, expected: &str) {
    let Output { status, stderr, .. } = launch(folder, 2, arguments).wait_with_output().unwrap();
    let stderr = text(stderr);
    assert!(status.code() == Some(1) && stderr.matches(expected).count() == 1, "{status}: {stderr}");
}

#[track_caller]
fn assert_same_perplexity(actual: &Value, expected: &Value) {
    let perplexity = |history: &Value| history["kept"]["perplexity"].as_f64().unwrap();
    assert_eq!(actual["steps"], expected["steps"]);
    assert!((perplexity(actual) / perplexity(expected) - 1.).abs() < 1e-3, "{actual} is not {expected}");
}

fn signal(folder: &Folder, rank: usize, name: &str) {
    let id = text(folder.read(&format!("rank-{rank}")));
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {id}")]).status().unwrap().success());
}

#[test]
fn two_ranks_match_one_process_after_40_steps() {
    let folder = Folder::with_wide_vocabulary();
    // A batch of 63 is shared unevenly, and one of 1 leaves a rank with nothing.
    for options in ["--batch-size 63", "--batch-size 63 --model pmi-reward", "--batch-size 1 --exact"] {
        let train =
            format!("train wide.jsonl --config wide.toml --json --max-steps 40 --overwrite {options}");
        let (together, notes) = succeed(&folder, 2, &format!("{train} --out rank{{rank}}"));
        let alone = folder.stdout(&format!("{train} --out alone"));
        assert_same_perplexity(&together, &serde_json::from_str(&alone).unwrap());

        let threads = (std::thread::available_parallelism().unwrap().get() / 2).max(1);
        assert!(notes.contains(&format!("2 ranks; threads in rank 0: {threads}\n")), "{notes}");
        assert_eq!(notes.matches("epoch 1:").count(), 1, "{notes}");
        assert!(Run::load(folder.path("rank0")).is_ok() && !folder.path("rank1").exists());
    }
}

#[test]
fn a_killed_rank_ends_the_job_and_any_number_of_ranks_resume_it() {
    let folder = folder();
    // A checkpoint is saved every 30 steps.
    let train = format!("{TRAIN} --max-steps 300 --patience 0 --resume");
    let unbroken = serde_json::from_str(&folder.stdout(&format!("{train} --out unbroken"))).unwrap();
    let train = format!("{train} --out run");

    let mut least_saved = 0;
    for (ranks, victim, checkpoint) in [(2, 1, 2), (3, 0, 5)] {
        let mut job = launch(&folder, ranks, &train);
        assert!(wait_for(&folder, &format!("run/checkpoint-{checkpoint}.safetensors"), &mut job));
        signal(&folder, victim, "KILL");
        let Output { status, stderr, .. } = job.wait_with_output().unwrap();
        assert_eq!(status.code(), Some(128 + 9));
        assert!(steps_done(&text(stderr)) >= least_saved);
        least_saved = 30 * checkpoint;
    }
    let (resumed, notes) = succeed(&folder, 1, &train);
    assert!(steps_done(&notes) >= least_saved, "{notes}");
    assert_same_perplexity(&resumed, &unbroken);
    assert_eq!(succeed(&folder, 2, &train).0, resumed);
}

fn steps_done(notes: &str) -> usize {
    let count = notes.lines().find_map(|line| line.strip_prefix("note: steps already done: "));
    count.map_or(0, |count| count.parse().unwrap())
}

#[test]
fn a_request_to_one_rank_saves_and_stops_them_all() {
    let folder = folder();
    let mut job = launch(&folder, 2, &format!("{TRAIN} --out run --epochs 10000 --patience 0"));
    let mut notes = BufReader::new(job.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(notes.any(|line| line.starts_with("epoch 1:")));
    signal(&folder, 1, "TERM");
    assert_eq!(notes.filter(|line| line.starts_with("stopped and saved after step")).count(), 1);
    assert_eq!(job.wait().unwrap().code(), Some(130));
    assert!(folder.path("run/checkpoint-1.safetensors").exists());
}

#[test]
fn an_error_in_any_rank_ends_the_job_and_is_reported_once() {
    let folder = folder();
    let data = text(folder.read("data.jsonl"));
    folder.write("data-0.jsonl", &data);
    folder.write("wild.toml", SMALL.replace("5e-3", "1e30"));
    folder.write("taken/notes.txt", "mine");
    let own_copy = "train data-{rank}.jsonl --config tiny.toml --out run --overwrite";

    assert_fails(&folder, "train data.jsonl --out run --epochs 0", "`epochs` must be at least 1");
    assert_fails(&folder, &format!("{TRAIN} --out taken"), "not empty");
    assert_fails(&folder, "train data.jsonl --config wild.toml --out wild", "not finite");
    assert_fails(&folder, own_copy, "error: data-1.jsonl: ");
    folder.write("data-1.jsonl", data.replace("every Friday", "every Monday"));
    assert_fails(&folder, own_copy, "not those of rank 0");
}
