//! The decoder: a pass over whole prompts, and a step for one more token of each reply.

use std::ops::Range;

use rayon::prelude::*;
use wadai_decode::TokenId;
use wadai_kernels::{Heads, Memory, Panels, Query};

use crate::layers::{FeedForward, Linear, Norm, ROWS_TO_A_TASK};
use crate::rotary::{Rotary, Rotation};

pub(crate) struct Network {
    pub embeddings: Panels,
    pub positions: Positions,
    pub blocks: Vec<Block>,
    pub norm: Norm,
    /// `None` if tied to the embeddings.
    pub output: Option<Panels>,
    pub heads: Heads,
    pub context_length: usize,
}

pub(crate) enum Positions {
    /// `[position, width]`
    Learnt(Vec<f32>),
    Rotary(Rotary),
}

pub(crate) struct Block {
    pub norm: Norm,
    /// Gives a token's query, and then its keys and values.
    pub projection: Linear,
    pub output: Linear,
    pub feed_forward: FeedForward,
}

/// Tokens to read, and how many of the last of them are to be followed by a prediction.
#[derive(Clone, Copy)]
pub(crate) struct Text<'a> {
    pub tokens: &'a [TokenId],
    pub predictions: usize,
}

/// A prompt that has been read.
pub(crate) struct Prefix {
    tokens: usize,
    /// One for each block.
    memories: Vec<Memory>,
}

/// A reply's latest token.
pub(crate) struct Continuation {
    pub prompt: usize,
    pub token: TokenId,
    /// The rows of the later entries that are the reply's, this token's last.
    pub entries: Vec<usize>,
}

/// Some tokens on their way through the blocks.
struct Stream {
    /// `[token, width]`
    states: Vec<f32>,
    /// One for each token, or none.
    rotations: Vec<Rotation>,
}

impl Network {
    pub fn vocabulary(&self) -> usize {
        self.embeddings.outputs()
    }

    pub fn width(&self) -> usize {
        self.norm.scale.len()
    }

    /// Returns each text as a prefix, and the final states of the tokens that predict. No text is empty.
    pub fn read(&self, texts: &[Text]) -> (Vec<Prefix>, Vec<f32>) {
        let mut stream = self.embed(texts.iter().flat_map(|text| text.tokens.iter().copied().enumerate()));
        let prefix = |text: &Text| Prefix { tokens: text.tokens.len(), memories: Vec::new() };
        let (mut prefixes, (width, stride)) =
            (Vec::from_iter(texts.iter().map(prefix)), self.projected_widths());
        for (index, block) in self.blocks.iter().enumerate() {
            let projected = self.project(block, &stream);
            // Of the other tokens, the last block is needed for their keys and values alone.
            let is_last = index + 1 == self.blocks.len();
            let (mut results, mut states) = (Vec::new(), Vec::new());
            for ((text, rows), prefix) in texts.iter().zip(spans(texts)).zip(&mut prefixes) {
                let memory =
                    Memory::new(self.heads, &projected[rows.start * stride + width..], rows.len(), stride);
                let needed = if is_last { rows.end - text.predictions..rows.end } else { rows.clone() };
                let query = |row: usize| Query {
                    vector: &projected[row * stride..][..width],
                    visible: row - rows.start + 1,
                    later: &[],
                };
                let first = results.len();
                results.resize(first + needed.len() * width, 0.);
                memory.attend(&Vec::from_iter(needed.clone().map(query)), &[], &mut results[first..]);
                prefix.memories.push(memory);
                states.extend_from_slice(
                    &stream.states[needed.start * self.width()..needed.end * self.width()],
                );
            }
            block.finish(&results, &mut states);
            stream.states = states;
        }
        (prefixes, stream.states)
    }

    /// Returns the final states of `replies`, whose keys and values it adds to each block's `later` entries.
    pub fn step(&self, prefixes: &[Prefix], replies: &[Continuation], later: &mut [Vec<f32>]) -> Vec<f32> {
        let position = |reply: &Continuation| prefixes[reply.prompt].tokens + reply.entries.len() - 1;
        let mut stream = self.embed(replies.iter().map(|reply| (position(reply), reply.token)));
        let (width, stride) = self.projected_widths();
        let mut results = vec![0.; replies.len() * width];
        for (index, (block, later)) in self.blocks.iter().zip(later).enumerate() {
            let projected = self.project(block, &stream);
            projected.chunks(stride).for_each(|row| later.extend_from_slice(&row[width..]));
            let (mut vectors, mut rest, mut tasks) = (projected.chunks(stride), &mut results[..], Vec::new());
            for siblings in replies.chunk_by(|a, b| a.prompt == b.prompt) {
                let Prefix { tokens, memories } = &prefixes[siblings[0].prompt];
                let queries = siblings.iter().zip(&mut vectors);
                let queries = queries.map(|(reply, row)| Query {
                    vector: &row[..width],
                    visible: *tokens,
                    later: &reply.entries,
                });
                let results;
                (results, rest) = rest.split_at_mut(siblings.len() * width);
                tasks.push((&memories[index], Vec::from_iter(queries), results));
            }
            tasks
                .into_par_iter()
                .for_each(|(memory, queries, results)| memory.attend(&queries, later, results));
            block.finish(&results, &mut stream.states);
        }
        stream.states
    }

    /// From final states to `[token, vocabulary]`.
    pub fn logits(&self, states: &[f32]) -> Vec<f32> {
        let mut logits = vec![0.; states.len() / self.width() * self.vocabulary()];
        self.output.as_ref().unwrap_or(&self.embeddings).add_product(&self.norm.apply(states), &mut logits);
        logits
    }

    fn embed(&self, tokens: impl Iterator<Item = (usize, TokenId)>) -> Stream {
        let (mut states, mut rotations) = (Vec::new(), Vec::new());
        for (position, token) in tokens {
            let embedding = self.embeddings.weights_of(token.index());
            match &self.positions {
                Positions::Learnt(table) => {
                    states.extend(embedding.zip(&table[position * self.width()..]).map(|(a, b)| a + b));
                }
                Positions::Rotary(rotary) => {
                    states.extend(embedding);
                    rotations.push(rotary.at(position));
                }
            }
        }
        Stream { states, rotations }
    }

    /// `[token, query and entry]`, with the queries and keys turned.
    fn project(&self, block: &Block, Stream { states, rotations }: &Stream) -> Vec<f32> {
        let mut projected = block.projection.apply(&block.norm.apply(states), states.len() / self.width());
        let (width, stride) = self.projected_widths();
        let rows = projected.par_chunks_mut(stride).zip(rotations).with_min_len(ROWS_TO_A_TASK);
        rows.for_each(|(row, rotation)| rotation.turn(&mut row[..width + self.heads.entry_width() / 2]));
        projected
    }

    /// The width of a query, and that with an entry.
    fn projected_widths(&self) -> (usize, usize) {
        (self.heads.query_width(), self.heads.query_width() + self.heads.entry_width())
    }
}

impl Block {
    /// All that follows attention.
    fn finish(&self, attended: &[f32], states: &mut [f32]) {
        self.output.add_to(attended, states);
        self.feed_forward.add_to(states);
    }
}

/// Each text's rows, when they lie end to end.
fn spans(texts: &[Text]) -> impl Iterator<Item = Range<usize>> {
    texts.iter().scan(0, |end, text| {
        let start = std::mem::replace(end, *end + text.tokens.len());
        Some(start..*end)
    })
}
