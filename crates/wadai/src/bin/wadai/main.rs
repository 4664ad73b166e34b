//! The `wadai` command. Results go to stdout; progress, notes and errors go to stderr.

#![forbid(unsafe_code)]

mod decoding;
mod eval;
mod inspect;
mod notes;
mod progress;
mod reply;
mod settings;
mod train;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use notes::note;

/// Keeps freed memory for the next step, where the system's allocator would give it back.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Dialogue models that say something specific.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print results as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Use no approximation. This version has none, so it changes nothing
    #[arg(long, global = true)]
    exact: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Train a model on dialogues, and save it as a run
    Train(train::Train),
    /// Reply to each line of input
    Reply(reply::Reply),
    /// Score a run's replies against the real ones
    Eval(eval::Eval),
    /// Show what is read from dialogue data, and what is cut or dropped
    Inspect(inspect::Inspect),
}

/// Where results go, and in which form.
struct Output {
    stream: io::Stdout,
    json: bool,
}

impl Output {
    /// Prints `value` as one line of JSON, or else what `text` writes.
    fn print(
        &mut self,
        value: &impl serde::Serialize,
        text: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> anyhow::Result<()> {
        if self.json {
            writeln!(self.stream, "{}", serde_json::to_string(value)?)?;
        } else {
            text(&mut self.stream)?;
        }
        Ok(())
    }
}

fn main() -> ExitCode {
    let Arguments { command, json, .. } = Arguments::parse();
    let output = &mut Output { stream: io::stdout(), json };
    let result = match command {
        Command::Train(command) => command.run(output),
        Command::Reply(command) => command.run(output),
        Command::Eval(command) => command.run(output),
        Command::Inspect(command) => command.run(output),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.downcast_ref().is_some_and(|e: &io::Error| e.kind() == ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            note(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}
