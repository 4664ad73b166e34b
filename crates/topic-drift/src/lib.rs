//! topic-drift
