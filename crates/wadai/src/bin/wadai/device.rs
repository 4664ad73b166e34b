//! The option that `train`, `reply` and `eval` share.

use clap::Args;
use wadai::models::DeviceName;

#[derive(Args)]
pub struct DeviceOption {
    /// Where the model computes: cpu, cuda or cuda:N
    #[arg(long = "device", value_name = "DEVICE", default_value_t)]
    pub name: DeviceName,
}
