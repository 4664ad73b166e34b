//! What the fused operations are made of.

#[cfg(target_arch = "x86_64")]
mod bfloat16;
pub mod graph;
pub mod matmul;
pub mod pool;
pub mod rows;
pub mod simd;
