//! The models through their public interface.

mod baselines;
mod decoding;
mod forecast;
mod golden;
mod groups;
mod losses;
mod origins;
mod precision;
mod resuming;
mod support;
mod training;
