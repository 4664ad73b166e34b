//! The crate from outside, a module for each stage.

mod corpus_vectors;
mod glove;
mod neighbours;
mod topics;

/// Runs `work` on a pool of `threads`.
fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}
