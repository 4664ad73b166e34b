//! Word ids in, a trained dialogue model and its replies out.
//!
//! A [`Model`] is one of a family of GRU encoder-decoders that differ in what they attend to and copy
//! from: see [`Architecture`]. A [`Trainer`] fits it to [`Sample`]s under an [`Objective`], and
//! [`Model::reply`] decodes with `wadai-decode`. Several processes can train one model as a [`Group`].
//! Equations (1)-(18) are the Topic Drifter's and (P3)-(P5) the PMI reward's; each is written once, for
//! training and decoding alike.
//!
//! ```
//! use wadai_corpus::WordId;
//! use wadai_decode::{Method, Settings};
//! use wadai_models::{Architecture, Config, Model, Sample, Seed, TrainSettings, Trainer};
//!
//! let [question, answer] = [WordId(5), WordId(6)];
//! let samples = [Sample { context: vec![question], reply: vec![answer, WordId::EOS], ..Sample::default() }];
//!
//! let config = Config::new(Architecture::TopicDrifter, 7, 8, 8);
//! let mut model = Model::new(config, Seed(0))?;
//! let settings = TrainSettings { epochs: Some(30), learning_rate: 0.02, ..TrainSettings::default() };
//! Trainer::new(&mut model, settings)?.fit(&samples, &[], Seed(0), |_| {})?;
//!
//! let replies = model.reply(&samples, &Settings::new(Method::Greedy, 5), Seed(0))?;
//! assert_eq!(replies[0][0].words, [answer]);
//! # Ok::<(), wadai_models::Error>(())
//! ```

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
