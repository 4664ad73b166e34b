//! Devices by the names that people type.

use std::fmt;
use std::str::FromStr;

use candle_core::{Device, Error, Result};

/// `cpu`, `cuda` or `cuda:N`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DeviceName {
    /// The processor.
    #[default]
    Cpu,
    /// An NVIDIA GPU: the one of this number, or else the first.
    Cuda(Option<usize>),
}

impl DeviceName {
    /// The device, or the reason why it cannot be had.
    pub fn open(self) -> Result<Device> {
        if self == Self::Cpu {
            return Ok(Device::Cpu);
        }
        let cause = match (self, gpu_count()) {
            #[cfg(feature = "cuda")]
            (Self::Cuda(number), Ok(count)) if number.unwrap_or(0) < count => {
                return crate::cuda::open(number.unwrap_or(0));
            }
            (_, Ok(count)) => format!("GPUs are numbered from 0, and this machine has {count}"),
            (_, Err(cause)) => cause,
        };
        Err(Error::Msg(format!("the device {self} is not available: {cause}")))
    }

    /// The number of NVIDIA GPUs that this build can use.
    pub fn gpus() -> usize {
        gpu_count().unwrap_or(0)
    }
}

#[cfg(feature = "cuda")]
fn gpu_count() -> std::result::Result<usize, String> {
    crate::cuda::count().map_err(|cause| format!("the NVIDIA driver says: {cause}"))
}

#[cfg(not(feature = "cuda"))]
fn gpu_count() -> std::result::Result<usize, String> {
    Err("this build lacks the `cuda` feature".into())
}

impl FromStr for DeviceName {
    type Err = String;

    fn from_str(name: &str) -> std::result::Result<Self, String> {
        let numbered = |name: &str| name.strip_prefix("cuda:")?.parse().ok();
        match name.to_ascii_lowercase().as_str() {
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda(None)),
            other => {
                numbered(other).map(|n| Self::Cuda(Some(n))).ok_or("a device is cpu, cuda or cuda:N".into())
            }
        }
    }
}

impl fmt::Display for DeviceName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Cpu => write!(formatter, "cpu"),
            Self::Cuda(None) => write!(formatter, "cuda"),
            Self::Cuda(Some(number)) => write!(formatter, "cuda:{number}"),
        }
    }
}
