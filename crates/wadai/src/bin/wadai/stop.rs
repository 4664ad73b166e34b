//! Ctrl-C, or a request to terminate, as a flag for long work to watch.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::notes::note;

pub static STOP: AtomicBool = AtomicBool::new(false);

/// What shells give a command that was interrupted.
pub const EXIT_CODE: u8 = 130;

/// From now on the first signal sets [`STOP`], and the second ends the process.
pub fn watch(announces: bool) -> anyhow::Result<()> {
    Ok(ctrlc::set_handler(move || {
        if STOP.swap(true, Ordering::Relaxed) {
            std::process::exit(EXIT_CODE.into());
        }
        if announces {
            note("\nsaving and stopping; interrupt again to stop at once");
        }
    })?)
}
