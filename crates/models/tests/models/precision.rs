//! The default precision against the exact one, on layers wide enough to be approximated.

use wadai_models::{Config, Model, Objective, Precision, Randomness, Reward, Seed};

use crate::support::*;

/// A model at each precision, for each architecture and device.
fn pairs() -> impl Iterator<Item = [Model; 2]> {
    devices().flat_map(|device| {
        ARCHITECTURES.map(|architecture| {
            let config = Config { vocabulary: 4500, embedding: 45, hidden: 35, ..config(architecture) };
            let on = |precision| Model::new(config, Seed(2)).unwrap().on(&device, precision).unwrap();
            [Precision::Fast, Precision::Exact].map(on)
        })
    })
}

#[test]
fn rounded_products_give_nearly_the_exact_gradients() {
    let objective = Objective { reward: Some(Reward::default()), ..Objective::default() };
    for models in pairs() {
        let [(losses, fast), (exact_losses, exact)] = models.map(|model| {
            model.gradients(&samples(), &objective, Randomness::new(&samples(), |_| Seed(0))).unwrap()
        });
        assert_close(&[losses.total], &[exact_losses.total], 1e-3, "the loss");
        for (name, exact) in exact {
            let [fast, exact] = [&fast[&name], &exact].map(|gradient| values(&gradient.to_tensor().unwrap()));
            assert_close(&fast, &exact, 3e-2, &name);
        }
    }
}

#[test]
fn likelihoods_are_exact_at_either_precision() {
    for [fast, exact] in pairs() {
        assert_eq!(fast.log_likelihoods(&samples()).unwrap(), exact.log_likelihoods(&samples()).unwrap());
    }
}

#[test]
fn rounded_likelihoods_are_nearly_the_exact_ones() {
    for pair in pairs() {
        for model in pair {
            let narrow = |sums: Vec<f64>| Vec::from_iter(sums.into_iter().map(|sum| sum as f32));
            let (rounded, exact) =
                (model.rounded_log_likelihoods(&samples()), model.log_likelihoods(&samples()));
            assert_close(&narrow(rounded.unwrap()), &narrow(exact.unwrap()), 1e-3, "log P");
        }
    }
}
