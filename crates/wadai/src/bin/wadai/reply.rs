//! `wadai reply`

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use wadai::Compute;
use wadai::corpus::{Document, ReadReport, read_prompts};
use wadai::models::Precision;

use crate::Output;
use crate::decoding::DecodingOptions;
use crate::device::DeviceOption;
use crate::notes::{cut, dropped, note_counts};
use crate::settings::TextOptions;

#[derive(Args)]
pub struct Reply {
    /// A folder that `train` saved
    run: PathBuf,
    /// A prompt a line: plain text, or a dialogue as JSON [default: standard input]
    input: Option<PathBuf>,
    #[command(flatten)]
    device: DeviceOption,
    #[command(flatten)]
    text: TextOptions,
    #[command(flatten)]
    decoding: DecodingOptions,
}

impl Reply {
    pub fn run(self, precision: Precision, output: &mut Output) -> Result<()> {
        let compute = Compute::new(self.device.name, precision)?;
        let file = self.input.as_deref().filter(|path| *path != Path::new("-"));
        let input: Box<dyn Read> = match file {
            Some(path) => Box::new(File::open(path).map_err(|error| anyhow!("{}: {error}", path.display()))?),
            None => Box::new(io::stdin()),
        };
        let (run, decoding) = self.decoding.open(&self.run, &compute)?;
        let (model, TextOptions { encoding, facts }) = (run.settings().model, self.text);
        ensure!(facts.is_empty() || model.uses_facts(), "{model} reads no facts");
        let facts = Document::read_all(&facts, encoding)?;
        let typed = file.is_none() && io::stdin().is_terminal();
        let batch_size = if typed { 1 } else { decoding.batch_size };

        let (mut read, mut encoded) = (ReadReport::default(), Vec::new());
        let mut prompts =
            read_prompts(file.unwrap_or(Path::new("standard input")), input, encoding, &mut read).fuse();
        loop {
            // The lines before a bad one still get their replies.
            let mut batch = Vec::new();
            let outcome = prompts
                .by_ref()
                .take(batch_size)
                .try_for_each(|prompt| prompt.map(|prompt| batch.push(prompt.with_background(&facts))));
            let (replies, report) = run.reply(&batch, &decoding)?;
            replies
                .iter()
                .try_for_each(|reply| output.print(reply, |out| writeln!(out, "{}", reply.text)))?;
            encoded.push(report);
            outcome?;
            if batch.len() < batch_size {
                break;
            }
        }
        drop(prompts);
        note_counts(dropped(&read).into_iter().chain(cut(&encoded)));
        Ok(())
    }
}
