//! The processes that run one `train` command: the ranks of an MPI job, or this one alone.

use anyhow::Result;
use wadai::models::{Alone, DeviceName, Group};

/// Dropping it ends every rank.
pub struct Job(#[cfg(feature = "mpi")] Option<wadai::World>);

impl Job {
    /// `device`, with the GPUs of a machine dealt out to its ranks where none is named.
    pub fn device(&self, device: DeviceName) -> DeviceName {
        match (device, self.local_rank()) {
            (DeviceName::Cuda(None), Some(rank)) => DeviceName::Cuda(rank.checked_rem(DeviceName::gpus())),
            _ => device,
        }
    }

    /// Holds back another rank's `result` until the leader's is known to be good, so that a fault that all of
    /// them have is reported once.
    pub fn leader_first<T>(&self, result: Result<T>) -> Result<T> {
        if result.is_ok() || !self.group().is_leader() {
            self.group().broadcast(&mut [0]);
        }
        result
    }
}

#[cfg(feature = "mpi")]
impl Job {
    /// A rank takes its share of the machine's cores, unless it already `has_threads`.
    pub fn join(has_threads: bool) -> Result<Self> {
        let world = wadai::World::join()?;
        let is_chosen = has_threads || std::env::var_os("RAYON_NUM_THREADS").is_some();
        if let Some(world) = world.as_ref().filter(|_| !is_chosen) {
            rayon::ThreadPoolBuilder::new().num_threads(world.threads()).build_global()?;
        }
        Ok(Self(world))
    }

    pub fn group(&self) -> &dyn Group {
        self.0.as_ref().map_or(&Alone, |world| world)
    }

    pub fn leave(self) {
        self.0.into_iter().for_each(wadai::World::leave);
    }

    fn local_rank(&self) -> Option<usize> {
        self.0.as_ref().map(wadai::World::local_rank)
    }
}

#[cfg(not(feature = "mpi"))]
impl Job {
    pub fn join(_has_threads: bool) -> Result<Self> {
        let has_company = std::env::var_os("OMPI_COMM_WORLD_SIZE").is_some_and(|ranks| ranks != "1");
        anyhow::ensure!(
            !has_company,
            "this build lacks the `mpi` feature, so its ranks cannot train together"
        );
        Ok(Self())
    }

    pub fn group(&self) -> &dyn Group {
        &Alone
    }

    pub fn leave(self) {}

    fn local_rank(&self) -> Option<usize> {
        None
    }
}
