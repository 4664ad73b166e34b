//! Weights in four bits and features in eight, each part on a scale of its own.
//!
//! A part is cut into eight stretches of equal length, the last ones padded, and its *octet* `g` is
//! value `g` of each stretch. Whole vectors of octets can then be packed with no shuffling.

use rten_simd::{Isa, SimdOp};

use crate::support::simd::dot;

/// Words to a tile.
pub const TILE: usize = 64;

/// A nibble `n` stands for `n - MIDDLE` steps.
const MIDDLE: f32 = 7.5;

/// One octet of each word of a tile. Nibble `n`, from the least significant, is of stretch `n`.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Nibbles(pub [i32; TILE]);

/// One octet of a row's features: those that meet the low nibble of each byte, then the high.
pub type Octet = [[i8; 4]; 2];

/// How the features are divided.
#[derive(Clone, Copy)]
pub struct Layout {
    pub parts: usize,
    pub part_width: usize,
}

impl Layout {
    pub fn width(self) -> usize {
        self.parts * self.part_width
    }

    /// Octets to a part.
    pub fn octets(self) -> usize {
        self.part_width.div_ceil(8)
    }
}

/// The weights of a block of words. The last tile is padded with words of no weight.
pub struct Block {
    /// `[tile, part, octet]`
    pub nibbles: Vec<Nibbles>,
    /// The weight that one step stands for, `[tile, part, word in tile]`. Not finite if a weight is not.
    pub steps: Vec<[f32; TILE]>,
    /// `[part]`
    pub largest_steps: Vec<f32>,
}

/// Makes a [`Block`] of `[word, width]`.
pub struct QuantiseWeights<'a>(pub &'a [f32], pub Layout);

impl SimdOp for QuantiseWeights<'_> {
    type Output = Block;

    #[inline(always)]
    fn eval<I: Isa>(self, _: I) -> Block {
        let Self(weights, layout @ Layout { parts, part_width }) = self;
        let words = weights.len() / layout.width();
        let (tiles, octets) = (words.div_ceil(TILE), layout.octets());
        let mut block = Block {
            nibbles: vec![Nibbles([0; TILE]); tiles * parts * octets],
            steps: vec![[0.; TILE]; tiles * parts],
            largest_steps: vec![0.; parts],
        };
        let mut packed = vec![0; octets];
        for (word, weights) in weights.chunks(layout.width()).enumerate() {
            for (part, weights) in weights.chunks(part_width).enumerate() {
                let (place, step) = (word / TILE * parts + part, pack(weights, &mut packed));
                for (nibbles, &octet) in block.nibbles[place * octets..].iter_mut().zip(&packed) {
                    nibbles.0[word % TILE] = octet;
                }
                block.steps[place][word % TILE] = step;
                block.largest_steps[part] = block.largest_steps[part].max(step);
            }
        }
        block
    }
}

/// Fills the `octets` of one part of one word, and returns its step.
#[inline(always)]
fn pack(weights: &[f32], octets: &mut [i32]) -> f32 {
    // Clipping even the largest weight would shrink every logit a little, and so bias the normaliser.
    let step = largest_magnitude(weights) / MIDDLE;
    let per_step = step.recip();
    octets.fill(0);
    for (stretch, weights) in weights.chunks(octets.len()).enumerate() {
        for (octet, weight) in octets.iter_mut().zip(weights) {
            *octet |= (rounded(weight * per_step + MIDDLE) & 0xF) << (4 * stretch);
        }
    }
    step
}

/// Some rows' features.
pub struct Features {
    /// `[row, part, octet]`
    pub octets: Vec<Octet>,
    /// `[row, part]`
    pub scales: Vec<Scale>,
}

/// What goes with one part of one row.
#[derive(Clone, Copy)]
pub struct Scale {
    /// The value that one step stands for. Not finite if a feature is not.
    pub step: f32,
    /// The product with weights of zero, in steps.
    pub origin: f32,
    /// The variance that rounding gives a logit, for weights whose step is one.
    pub variance: f32,
}

/// Makes [`Features`] of `[row, width]`.
pub struct QuantiseFeatures<'a>(pub &'a [f32], pub Layout);

impl SimdOp for QuantiseFeatures<'_> {
    type Output = Features;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> Features {
        let Self(values, layout @ Layout { part_width, .. }) = self;
        let (parts, count) = (values.len() / part_width, layout.octets());
        let (mut octets, mut scales) = (Vec::with_capacity(parts * count), Vec::with_capacity(parts));
        let mut bytes = vec![0; 8 * count];
        for values in values.chunks(part_width) {
            let step = largest_magnitude(values) / f32::from(i8::MAX);
            bytes.iter_mut().zip(values).for_each(|(byte, value)| *byte = rounded(value / step) as i8);
            let nibbles =
                |octet: usize, half: usize| [0, 2, 4, 6].map(|low| bytes[(low + half) * count + octet]);
            octets.extend((0..count).map(|octet| [nibbles(octet, 0), nibbles(octet, 1)]));

            // Rounding to whole steps has a variance of a twelfth: of the weights', then of the features'.
            let energy = dot(isa, values, values) + (MIDDLE * step).powi(2) * part_width as f32;
            let sum: i32 = bytes.iter().copied().map(i32::from).sum();
            scales.push(Scale { step, origin: MIDDLE * sum as f32, variance: energy / 12. });
        }
        Features { octets, scales }
    }
}

/// Magnitudes are ordered as their bits are, with NaN above them all, so it is not lost.
#[inline(always)]
fn largest_magnitude(values: &[f32]) -> f32 {
    f32::from_bits(values.iter().fold(0, |largest, value| largest.max(value.abs().to_bits())))
}

/// Its low bits are those of the integer nearest to a small `value`. Unlike a cast, it is vectorised.
#[inline(always)]
fn rounded(value: f32) -> i32 {
    (value + (3 << 22) as f32).to_bits().cast_signed()
}
