#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod batch;
mod config;
mod error;
mod generate;
mod likelihood;
mod loss;
mod model;
mod network;
mod origins;
mod parameters;
mod reward;
mod sample;
mod score;
mod seed;
mod train;

pub use config::{Architecture, Config};
pub use error::{Error, Result};
pub use generate::{Reply, Session};
pub use loss::{Losses, Objective, Randomness, Reward};
pub use model::Model;
pub use origins::{Origin, Origins};
pub use sample::{Dataset, Evidence, Sample};
pub use score::Score;
pub use seed::Seed;
pub use train::{
    Alone, Checkpoint, Epoch, Event, Group, History, Position, Schedule, TrainSettings, Trainer, Training,
};
pub use wadai_kernels::{DeviceName, Precision};
pub use {candle_core, wadai_corpus as corpus, wadai_decode as decode, wadai_kernels as kernels};
