//! Each fused operation gives its plain twin's values and gradients, on odd sizes and empty rows.
//!
//! With the `cuda` feature the same tests also run on the first GPU, and fail if there is none.

mod layers;
mod next_word;
mod sampled;
mod screening;
mod transformer;
mod trial;
