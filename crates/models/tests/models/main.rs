//! The models through their public interface.

mod decoding;
mod golden;
mod losses;
mod support;
mod training;
