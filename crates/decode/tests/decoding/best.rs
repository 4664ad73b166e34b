//! Selection from dense logits, against a plain sort.

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use wadai_decode::{Candidate, Logits, Row, Shortlist, TokenId};

use crate::models::assert_close;

fn plain_best(logits: &[f32], row: &Row<'_>, k: usize) -> Vec<(TokenId, f64)> {
    let normaliser = logits.iter().map(|&logit| f64::from(logit).exp()).sum::<f64>().ln();
    let boost = |token| row.boosts.iter().find(|boost| boost.0 == token).map_or(0.0, |boost| boost.1);
    let allowed = (0..)
        .map(TokenId)
        .zip(logits)
        .filter(|(token, logit)| logit.is_finite() && !row.bans.contains(token));
    let mut all: Vec<_> =
        allowed.map(|(token, logit)| (token, f64::from(logit + boost(token)) - normaliser)).collect();
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    all.truncate(k);
    all
}

#[test]
fn best_agrees_with_a_plain_sort() {
    let mut rng = Pcg64Mcg::seed_from_u64(1);
    for width in (1..140).chain([2047, 2049, 5000, 20_001]) {
        // Quarter steps give many ties. Boosts fall between them, where rounding cannot decide the order.
        let logit =
            |_| if rng.random_bool(0.2) { f32::NEG_INFINITY } else { rng.random_range(40..80) as f32 / 4.0 };
        let logits: Vec<_> = (0..width).map(logit).collect();
        // A wide row has few bans and boosts, as the selection then skips most of its blocks.
        let tokens = (0..width + 2).step_by(if width > 5000 { 500 } else { 1 }).map(TokenId);
        let bans: Vec<_> = tokens.clone().filter(|_| rng.random_bool(0.2)).collect();
        let boost = [2.125, -2.125][width as usize % 2];
        let boosts: Vec<_> = tokens.filter(|_| rng.random_bool(0.2)).map(|token| (token, boost)).collect();
        let row = Row { prompt: 0, parent: 0, tokens: &[], bans: &bans, boosts: &boosts };
        for k in [0, 1, 7, 200] {
            let best = Logits::new(logits.clone(), logits.len()).best(&[row], k).remove(0);
            let expected = plain_best(&logits, &row, k);
            assert_eq!(best.len(), expected.len());
            for (found, (token, log_prob)) in best.into_iter().zip(expected) {
                assert_eq!(found.token, token);
                assert_close(found.log_prob, log_prob as f32);
            }
        }
    }
}

#[test]
fn huge_logits_with_a_long_tail_are_normalised() {
    let mut logits = vec![1e6 - 17.0; 150_001];
    logits[0] = 1e6;
    let row = Row { prompt: 0, parent: 0, tokens: &[], bans: &[], boosts: &[] };
    let best = Logits::new(logits, 150_001).best(&[row], 1);
    assert_close(best[0][0].log_prob, -(150_000.0 * (-17f32).exp()).ln_1p());
}

#[test]
fn a_shortlist_ignores_the_order_of_offers() {
    let candidate = |id| Candidate { token: TokenId(id), log_prob: -((id / 4) as f32) };
    let mut offers: Vec<_> = (0..20).map(candidate).collect();
    for seed in 0..20 {
        offers.shuffle(&mut Pcg64Mcg::seed_from_u64(seed));
        let mut shortlist = Shortlist::new(6);
        assert_eq!(shortlist.threshold(), f32::NEG_INFINITY);
        offers.iter().for_each(|&offer| shortlist.offer(offer));
        assert_eq!(shortlist.threshold(), -1.0);
        assert_eq!(shortlist.into_sorted(), Vec::from_iter((0..6).map(candidate)));
    }
}

#[test]
fn banning_or_lowering_the_best_tokens_of_a_wide_row_loses_no_candidate() {
    let mut rng = Pcg64Mcg::seed_from_u64(2);
    let logits: Vec<_> = (0..30_000).map(|_| rng.random_range(-9.0..0.0)).collect();
    let plain = Row { prompt: 0, parent: 0, tokens: &[], bans: &[], boosts: &[] };
    let mut top: Vec<_> = plain_best(&logits, &plain, 12).into_iter().map(|best| best.0).collect();
    top.sort();
    let boosts: Vec<_> = top[6..].iter().map(|&token| (token, -1.0)).collect();
    let row = Row { bans: &top[..6], boosts: &boosts, ..plain };
    let best = Logits::new(logits.clone(), logits.len()).best(&[row], 5).remove(0);
    let expected = plain_best(&logits, &row, 5);
    assert!(best.iter().map(|found| found.token).eq(expected.iter().map(|best| best.0)));
}
