//! Working memory kept between steps, because the system takes long to hand out fresh pages.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Buffers are reused within a kind only. Otherwise a small, long-lived request could take the largest
/// buffer, and force a second of that size.
#[derive(Clone, Copy)]
pub enum Kind {
    /// The logits, and after them the GRU's gradients.
    Largest,
    WeightGradient,
    Scratch,
}

const KINDS: usize = Kind::Scratch as usize + 1;

/// Buffers waiting to be used again. It never holds more than were once in use together.
#[derive(Clone, Default)]
pub struct Pool(Arc<[Mutex<Vec<Vec<f32>>>; KINDS]>);

impl Pool {
    /// A buffer of `len` values, left over from its last use.
    pub fn take(&self, kind: Kind, len: usize) -> Buffer {
        let mut idle = self.idle(kind);
        idle.sort_unstable_by_key(Vec::len);
        let values = match idle.iter().position(|values| values.len() >= len) {
            Some(smallest) => idle.swap_remove(smallest),
            None => {
                idle.pop();
                vec![0.; len]
            }
        };
        Buffer { values, len, kind, pool: self.clone() }
    }

    fn idle(&self, kind: Kind) -> MutexGuard<'_, Vec<Vec<f32>>> {
        self.0[kind as usize].lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Pool").finish_non_exhaustive()
    }
}

/// A slice that goes back to its pool when dropped.
pub struct Buffer {
    values: Vec<f32>,
    len: usize,
    kind: Kind,
    pool: Pool,
}

impl Deref for Buffer {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &self.values[..self.len]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.values[..self.len]
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.pool.idle(self.kind).push(std::mem::take(&mut self.values));
    }
}
