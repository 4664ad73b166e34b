//! The processes of an MPI job, as a group that trains together.

use std::num::NonZero;
use std::{env, fs, thread};

use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Root};
use wadai_models::Group;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Result};

/// A launcher sets one of these: Open MPI's `mpirun`, or Slurm's `srun` with PMIx or PMI-2.
const LAUNCHER_VARIABLES: [&str; 3] = ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"];
/// The most that is sent in one call. Open MPI takes working memory of this size each time, and much more
/// would come as fresh pages from the system.
const PIECE_BYTES: usize = 1 << 20;

/// All the ranks of the MPI job that started this process.
///
/// Dropping it ends the whole job, so that an error or a panic in one rank never leaves the others waiting.
/// The good end is [`leave`](Self::leave).
pub struct World {
    /// Taken on leaving.
    universe: Option<Universe>,
    ranks: SimpleCommunicator,
    local_rank: usize,
    threads: usize,
}

impl std::fmt::Debug for World {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("World").field("local_rank", &self.local_rank).finish_non_exhaustive()
    }
}

impl World {
    /// Joins the job, if a launcher started this process. It can be done once.
    pub fn join() -> Result<Option<Self>> {
        if LAUNCHER_VARIABLES.iter().all(|name| env::var_os(name).is_none()) {
            return Ok(None);
        }
        let (universe, _) = mpi::initialize_with_threading(Threading::Funneled)
            .ok_or_else(|| Error::Setting("this process has joined its MPI job already".into()))?;
        let ranks = universe.world();
        let machine = ranks.split_shared(ranks.rank());
        let (local_rank, threads) = (machine.rank() as usize, share_of_cores(&machine));
        Ok(Some(Self { universe: Some(universe), ranks, local_rank, threads }))
    }

    /// This rank's number among those on its machine.
    pub fn local_rank(&self) -> usize {
        self.local_rank
    }

    /// How many threads this rank can run without taking another's cores.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Waits for every rank to leave.
    pub fn leave(mut self) {
        self.universe = None;
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if self.universe.is_some() {
            self.ranks.abort(1);
        }
    }
}

impl Group for World {
    fn rank(&self) -> usize {
        self.ranks.rank() as usize
    }

    fn size(&self) -> usize {
        self.ranks.size() as usize
    }

    fn sum(&self, values: &mut [f32]) {
        let mut own = Vec::new();
        for values in values.chunks_mut(PIECE_BYTES / size_of::<f32>()) {
            values.clone_into(&mut own);
            self.ranks.all_reduce_into(&own, values, SystemOperation::sum());
        }
    }

    fn broadcast(&self, bytes: &mut [u8]) {
        bytes.chunks_mut(PIECE_BYTES).for_each(|bytes| self.ranks.process_at_rank(0).broadcast_into(bytes));
    }
}

/// The cores that this rank may use, divided among the ranks that may use the same ones. A launcher binds
/// ranks to cores of their own, to sockets or not at all; only Linux tells which, and only there is it done.
fn share_of_cores(machine: &SimpleCommunicator) -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let cores = status.lines().find(|line| line.starts_with("Cpus_allowed:")).unwrap_or_default();
    let (mine, mut all) = (xxh3_64(cores.as_bytes()), vec![0u64; machine.size() as usize]);
    machine.all_gather_into(&mine, &mut all[..]);
    let sharers = all.iter().filter(|&&theirs| theirs == mine).count();
    (thread::available_parallelism().map_or(1, NonZero::get) / sharers).max(1)
}
