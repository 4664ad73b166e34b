//! Where the work is done, and how exactly.

use candle_core::Device;
use wadai_models::{DeviceName, Model, Precision};

use crate::{Cache, Result};

/// Where a model computes, and whether it may approximate. The default is the CPU, at [`Precision::Fast`],
/// with no cache.
///
/// A run stores none of this, so one that was trained on one device opens, and resumes, on another.
#[derive(Clone, Debug)]
pub struct Compute {
    device: Device,
    precision: Precision,
    pub(crate) cache: Cache,
}

impl Default for Compute {
    fn default() -> Self {
        Self { device: Device::Cpu, precision: Precision::default(), cache: Cache::default() }
    }
}

impl Compute {
    /// Opens `device`, or says why it cannot be had.
    pub fn new(device: DeviceName, precision: Precision) -> Result<Self> {
        Ok(Self { device: device.open().map_err(wadai_models::Error::from)?, precision, ..Self::default() })
    }

    /// The same, with preparation taking from `cache` what it has computed before.
    pub fn with_cache(self, cache: Cache) -> Self {
        Self { cache, ..self }
    }

    pub(crate) fn is_exact(&self) -> bool {
        self.precision == Precision::Exact
    }

    pub(crate) fn place(&self, model: Model) -> Result<Model> {
        Ok(model.on(&self.device, self.precision)?)
    }
}
