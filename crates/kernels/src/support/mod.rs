//! What the fused operations are made of.

pub mod graph;
pub mod matmul;
pub mod pool;
pub mod rows;
pub mod simd;
