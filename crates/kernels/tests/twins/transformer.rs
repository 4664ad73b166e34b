//! A transformer's product and attention, against plain loops.

use proptest::collection::vec;
use proptest::prelude::*;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use wadai_kernels::{Heads, Memory, Panels, Query};

use crate::trial::config;

fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

fn plain_attention(heads: Heads, query: &[f32], entries: &[&[f32]]) -> Vec<f32> {
    let mut result = vec![0.; query.len()];
    for (head, (query, result)) in query.chunks(heads.width).zip(result.chunks_mut(heads.width)).enumerate() {
        let key = head / (heads.queries / heads.shared) * heads.width;
        let weight = |entry: &[f32]| (dot(query, &entry[key..]) / (heads.width as f32).sqrt()).exp();
        let total: f32 = entries.iter().map(|entry| weight(entry)).sum();
        for entry in entries {
            let (share, values) = (weight(entry) / total, &entry[entry.len() / 2 + key..]);
            result.iter_mut().zip(values).for_each(|(sum, value)| *sum += share * value);
        }
    }
    result
}

proptest! {
    #![proptest_config(config())]

    /// Sums of whole numbers are exact. Those up to 256 are bfloat16 values, and most above are not.
    #[test]
    fn product(
        seed: u64,
        rows in prop_oneof![9 => 0..15usize, 1 => 190..200usize],
        inputs in prop_oneof![1..20usize, 380..800usize],
        outputs in 1..300usize,
        largest in prop_oneof![Just(200), Just(1000)],
    ) {
        let mut rng = Pcg64::seed_from_u64(seed);
        let mut draw = |len, most: i32| Vec::from_iter((0..len).map(|_| rng.random_range(-most..most) as f32));
        let (left, weights) = (draw(rows * inputs, 9), draw(outputs * inputs, largest));
        let transposed = Vec::from_iter((0..weights.len()).map(|at| weights[at % outputs * inputs + at / outputs]));
        let expected: Vec<_> =
            left.chunks(inputs).flat_map(|row| weights.chunks(inputs).map(|weights| 3. + dot(row, weights))).collect();
        for panels in [Panels::by_output(&weights, inputs), Panels::by_input(&transposed, inputs)] {
            let mut sums = vec![3.; rows * outputs];
            panels.add_product(&left, &mut sums);
            prop_assert!(sums == expected);
            prop_assert!((0..outputs).flat_map(|output| panels.weights_of(output)).eq(weights.iter().copied()));
        }
    }

    #[test]
    fn attention(
        seed: u64,
        (shared, group, width) in (1..3usize, 1..4usize, 1..80usize),
        tokens in prop_oneof![9 => 1..70usize, 1 => 380..400usize],
        laters in vec(vec(0..9usize, 0..5), 0..60),
    ) {
        let (mut rng, heads) = (Pcg64::seed_from_u64(seed), Heads { queries: shared * group, shared, width });
        let mut draw = |len| Vec::from_iter((0..len).map(|_| rng.random_range(-1f32..1.)));
        let (entry, stride) = (heads.entry_width(), heads.entry_width() + 3);
        let (entries, later, vectors) = (draw(tokens * stride), draw(9 * entry), draw(laters.len() * heads.query_width()));
        let query = |(vector, later)| Query { vector, later, visible: rng.random_range(1..=tokens) };
        let queries: Vec<_> = vectors.chunks(heads.query_width()).zip(laters.iter().map(Vec::as_slice)).map(query).collect();

        let (memory, mut results) = (Memory::new(heads, &entries, tokens, stride), vec![7.; vectors.len()]);
        memory.attend(&queries, &later, &mut results);
        for (query, result) in queries.iter().zip(results.chunks(heads.query_width())) {
            let earlier = entries.chunks(stride).take(query.visible).map(|row| &row[..entry]);
            let seen: Vec<_> = earlier.chain(query.later.iter().map(|row| &later[row * entry..][..entry])).collect();
            let expected = plain_attention(heads, query.vector, &seen);
            prop_assert!(result.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-5));

            let mut alone = vec![0.; result.len()];
            memory.attend(&[*query], &later, &mut alone);
            prop_assert_eq!(alone, result);
        }
    }
}
