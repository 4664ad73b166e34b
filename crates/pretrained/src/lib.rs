//! Pretrained language models.
