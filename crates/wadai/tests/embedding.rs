//! A run inside another program. This is a process of its own, so that nothing else starts rayon's global pool.

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use wadai::Run;

macro_rules! files {
    ($($name:literal),*) => {
        &[$(($name, include_bytes!(concat!("../../../fixtures/run-v1/drifter/", $name)))),*]
    };
}

const FILES: &[(&str, &[u8])] = files!(
    "run.json",
    "encoder.json",
    "neighbours.safetensors",
    "trained-on.safetensors",
    "weights.safetensors"
);

const _: () = {
    const fn is_shareable<T: Send + Sync + 'static>() {}
    is_shareable::<(Run, wadai::Error, wadai::models::Model)>();
};

#[test]
fn a_run_opens_from_bytes_and_replies_on_the_callers_pool() {
    let pool = ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    // Only Linux has this folder. Elsewhere the last line still checks.
    let threads = || std::fs::read_dir("/proc/self/task").map(Iterator::count).ok();
    let before = threads();
    pool.install(|| {
        let embedded = Run::from_files(FILES).unwrap();
        let loaded =
            Run::load(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/run-v1/drifter")).unwrap();
        ["I like the cat.", "", "the rain"].par_iter().for_each(|text| {
            let reply = embedded.reply_to(text).unwrap();
            assert!(!reply.is_empty());
            assert_eq!(reply, loaded.reply_to(text).unwrap());
        });
        let lacking = Run::from_files(&FILES[..4]).unwrap_err().to_string();
        assert_eq!(lacking, "weights.safetensors: the run needs this file, and it was not given");
    });
    assert_eq!(threads(), before);
    ThreadPoolBuilder::new().build_global().expect("nothing has used the global pool");
}
