//! MMI and minimum Bayes risk, on numbers one can check by eye.

use wadai_decode::{Mmi, Pooling, Scored, SettingsError, min_bayes_risk};

const MMI: Mmi = Mmi { lambda: 0.25, word_reward: 0.0, pooling: Pooling::Sum };

fn scored(log_prob: f32, tokens: usize) -> Scored {
    Scored { log_prob, tokens }
}

#[test]
fn mmi_pools_each_direction_by_its_own_length_and_rewards_the_replys() {
    let score = |mmi: Mmi| mmi.score(scored(-8.0, 2), scored(-20.0, 10));
    assert_eq!(score(MMI), -11.0);
    assert_eq!(score(Mmi { pooling: Pooling::Mean, ..MMI }), -3.5);
    assert_eq!(score(Mmi { word_reward: 0.5, ..MMI }), -10.0);
    assert_eq!(Mmi { lambda: 0.0, ..MMI }.score(scored(-8.0, 2), scored(f32::NEG_INFINITY, 1)), -8.0);
}

#[test]
fn the_earlier_wins_a_tie_and_nan_never_wins() {
    let pair = |log_prob| (scored(log_prob, 1), scored(-1.0, 1));
    assert_eq!(MMI.best([f32::NAN, -3.0, -2.0, -2.0].map(pair)), Some(2));
    assert_eq!(MMI.best([]), None);
    assert_eq!(min_bayes_risk(&[9.0, 2.0, 1.0, 2.0], |a: &f64, b| -(a - b).abs()), Some(1));
    assert_eq!(min_bayes_risk(&[0.0; 0], |a, b| a * b), None);
}

#[test]
fn the_utility_takes_the_reply_first() {
    assert_eq!(min_bayes_risk(&[1.0, 3.0, 2.0], |reply, reference| reply - reference), Some(1));
}

#[test]
fn invalid_weights_are_refused() {
    assert_eq!(MMI.validate(), Ok(()));
    assert_eq!(Mmi { lambda: 1.5, ..MMI }.validate(), Err(SettingsError::Lambda(1.5)));
    assert!(Mmi { word_reward: f32::NAN, ..MMI }.validate().is_err());
}
