//! Each sampler's distribution, against a plain sort.

use std::collections::BTreeSet;
use std::convert::Infallible;

use wadai_decode::{
    Effects, History, Logits, Method, Model, Prompt, Row, RowByRow, Sampling, Settings, TokenId, search,
};

use crate::models::*;

const DRAWS: usize = 8000;
const WIDTH: usize = 1100;

/// The possible tokens, spread over a row of several blocks. Token 0 is banned, and three tie.
const LOGITS: [(usize, f32); 9] =
    [(0, 9.0), (700, 3.0), (5, 2.5), (511, 2.0), (512, 2.0), (600, 2.0), (1099, 1.0), (40, 0.5), (1030, 0.0)];

struct Sparse;

impl Model for Sparse {
    type Error = Infallible;

    fn logits(&mut self, rows: &[Row<'_>]) -> Result<Logits, Infallible> {
        let mut row = vec![f32::NEG_INFINITY; WIDTH];
        LOGITS.iter().for_each(|&(id, logit)| row[id] = logit);
        Ok(Logits::new(row.repeat(rows.len()), WIDTH))
    }
}

/// The probabilities of the allowed tokens that are kept, in the order of `LOGITS`.
fn plain_shares(sampling: Sampling) -> Vec<f64> {
    let normalise =
        |weights: Vec<f64>| Vec::from_iter(weights.iter().map(|w| w / weights.iter().sum::<f64>()));
    let tempered = LOGITS[1..].iter().map(|&(_, logit)| f64::from(logit / sampling.temperature).exp());
    let shares = normalise(tempered.take(sampling.top_k.unwrap_or(WIDTH)).collect());
    let kept = (0..shares.len())
        .filter(|&at| shares[..at].iter().sum::<f64>() < f64::from(sampling.top_p))
        .filter(|&at| shares[at] >= f64::from(sampling.min_p) * shares[0]);
    normalise(kept.map(|at| shares[at]).collect())
}

#[test]
fn each_sampler_draws_from_its_distribution() {
    let log_sum = LOGITS.iter().map(|(_, logit)| logit.exp()).sum::<f32>().ln();
    for (temperature, top_p, min_p, kept) in [
        (1.0, 1.0, 0.0, 8),
        (0.6, 1.0, 0.0, 8),
        (1.0, 0.75, 0.0, 4),
        (1.0, 0.6, 0.0, 3),
        (1.0, 1.0, 0.3, 5),
        (2.0, 1.0, 0.3, 6),
        (2.0, 0.6, 0.3, 4),
        (1.0, 0.4, 0.5, 2),
        (1.0, 1e-30, 0.0, 1),
        (1.0, 1.0, 1.0, 1),
    ] {
        for top_k in [None, Some(6)] {
            let sampling = Sampling { temperature, top_k, top_p, min_p, samples: 4 };
            let shares = plain_shares(sampling);
            assert!(top_k.is_some() || shares.len() == kept, "{sampling:?}");
            let seeds = Vec::from_iter(0..DRAWS as u64 / 4);
            let mut counts = vec![0.0; shares.len()];
            for reply in run(Sparse, &Settings::new(Method::Sample(sampling), 1), &seeds).concat() {
                let at = LOGITS.iter().position(|&(id, _)| id == reply.tokens[0].index()).unwrap();
                assert_close(reply.log_prob, LOGITS[at].1 - log_sum);
                counts[at - 1] += 1.0;
            }
            let expected = shares.iter().map(|share| share * DRAWS as f64);
            let chi_squared: f64 =
                expected.zip(counts).map(|(mean, count)| (count - mean).powi(2) / mean).sum();
            // The 99.9th percentile with 7 degrees of freedom, the most here.
            assert!(chi_squared < 24.32, "{chi_squared} for {sampling:?}");
        }
    }
}

#[test]
fn a_boost_changes_a_draw_before_the_temperature_does() {
    let boost = |_: History<'_>, next: &mut Effects| next.boost(TokenId(1030), 3.5);
    let prompt = |seed| Prompt { seed, constraints: vec![&boost], ..Prompt::default() };
    for top_k in [None, Some(2)] {
        let sampling = Sampling { temperature: 0.5, top_k, top_p: 1.0, min_p: 0.3, samples: 1000 };
        let settings = Settings::new(Method::Sample(sampling), 1);
        let replies = search(&mut Sparse, &settings, SPECIAL, &[prompt(0), prompt(1)]).unwrap().concat();
        let share = |id| replies.iter().filter(|reply| reply.tokens == [TokenId(id)]).count() as f64 / 2000.0;
        assert_eq!(share(1030) + share(700), 1.0);
        // Three standard deviations.
        assert!((share(700) - 1.0 / (1.0 + 1f64.exp())).abs() < 0.03);
    }
}

#[test]
fn a_nucleus_of_equal_tokens_is_the_lowest_ids() {
    let flat = RowByRow::new(vec![()], |_: &mut (), _: &Row<'_>| Ok(vec![-70.0; 4001]));
    let sampling = Sampling { top_p: 0.15, samples: 1000, ..Sampling::default() };
    let replies = run_one(flat, &Settings { min_length: 1, ..Settings::new(Method::Sample(sampling), 1) });
    let mut counts = [0; 6];
    // Padding and the end are banned, which leaves 3,999 tokens and a nucleus of 600.
    replies.iter().for_each(|reply| counts[(reply.tokens[0].index() - 2) / 100] += 1);
    assert!(counts.iter().all(|count| (130..205).contains(count)), "{counts:?}");
}

#[test]
fn extreme_temperatures_are_greedy_or_uniform() {
    for top_k in [None, Some(50)] {
        let distinct = |temperature| {
            let sampling = Sampling { temperature, top_k, samples: 200, ..Sampling::default() };
            let replies = run_one(Sparse, &Settings::new(Method::Sample(sampling), 1));
            BTreeSet::from_iter(replies.iter().map(|reply| reply.tokens[0].0))
        };
        assert_eq!(distinct(f32::MIN_POSITIVE), BTreeSet::from([700]));
        assert_eq!(distinct(f32::MAX).len(), 8);
    }
}

#[test]
fn more_samples_keep_those_that_fewer_gave() {
    for top_k in [None, Some(4)] {
        let replies = |samples, seed| {
            let method = Method::Sample(Sampling { top_k, samples, ..NUCLEUS });
            run(Recurrent::new(&[3]), &Settings { min_length: 12, ..Settings::new(method, 12) }, &[seed])
                .remove(0)
        };
        let (one, three, six) = (replies(1, 5), replies(3, 5), replies(6, 5));
        assert!(three.contains(&one[0]) && three.iter().all(|reply| six.contains(reply)));
        assert_eq!(BTreeSet::from_iter(spell_all(&[six, replies(6, 6)].concat())).len(), 12);
    }
}
