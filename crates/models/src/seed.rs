//! All randomness, as functions of one number.

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Serialize};

/// A seed, from which others are derived for each use, example and step, so that no draw depends on
/// the batch, the thread or the draws before it. candle's own generator cannot be seeded on the CPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Seed(pub u64);

impl Seed {
    /// The seed of a numbered part: an epoch, an example, a step.
    pub fn at(self, number: usize) -> Self {
        Self(mix(mix(self.0) ^ number as u64))
    }

    /// The seed of a named use.
    pub(crate) fn of(self, purpose: &str) -> Self {
        purpose.bytes().fold(self, |seed, byte| seed.at(byte.into()))
    }

    pub(crate) fn rng(self) -> Pcg64Mcg {
        Pcg64Mcg::seed_from_u64(self.0)
    }
}

/// SplitMix64's output function. The standard library's hashers may change between releases.
fn mix(x: u64) -> u64 {
    let x = x.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}
