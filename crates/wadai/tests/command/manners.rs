//! What scripts rely on: quiet, threads, exit codes and pipes.

use std::io;
use std::process::Stdio;

use crate::support::{Folder, text};

#[test]
fn quiet_leaves_results_and_errors() {
    let folder = Folder::new();
    let (result, notes) = folder.succeed("train data.jsonl --config tiny.toml --out run --quiet", "");
    assert!(result.contains("finished") && notes.is_empty(), "{notes}");
    let (loud, quiet) = (folder.succeed("eval run", ""), folder.succeed("-q eval run", ""));
    assert!(loud.0 == quiet.0 && !loud.1.is_empty() && quiet.1.is_empty());
    folder.assert_fails("eval absent --quiet", "error: absent");
}

#[test]
fn exit_codes_tell_a_failure_from_a_wrong_option() {
    let folder = Folder::new();
    let code = |arguments| folder.run(arguments, "").status.code().unwrap();
    let commands =
        ["inspect data.jsonl", "inspect absent", "inspect --absent", "inspect data.jsonl --threads 0"];
    assert_eq!(commands.map(code), [0, 1, 2, 2]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::with_run();
    folder.write("lines.txt", "the tulip\nthe aurora\n");
    for arguments in [
        "--help",
        "reply run lines.txt",
        "chat run",
        "eval run",
        "export run --out shared",
        "inspect data.jsonl",
        "neighbours run tulip --json",
        "score lines.txt --ref lines.txt",
        "score lines.txt --ref lines.txt --sentences",
    ] {
        let (_, writer) = io::pipe().unwrap();
        let input = Stdio::from(std::fs::File::open(folder.path("lines.txt")).unwrap());
        let output = folder.command(&format!("-q {arguments}")).stdin(input).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), text(output.stderr)), (Some(0), String::new()), "{arguments}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn threads_outranks_the_environment() {
    use std::io::{BufRead, BufReader, Write};

    let folder = Folder::with_run();
    let threads = |count: usize| {
        let mut command = folder.command(&format!("reply run --batch-size 1 --threads {count}"));
        command.env("RAYON_NUM_THREADS", "9").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        writeln!(child.stdin.as_ref().unwrap(), "the tulip").unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        let threads = std::fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().count();
        assert!(child.wait().unwrap().success());
        threads - 1
    };
    assert_eq!([1, 3].map(threads), [1, 3]);
}
