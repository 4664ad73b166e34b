//! The step drifter's forecast, and the parts of the objective that go with it.

use wadai_models::{
    Architecture, Losses, Model, Objective, Randomness, Reward, Sample, Seed, TrainSettings, Trainer,
};

use crate::support::*;

fn offering(reply: &[u32]) -> Sample {
    let (context_drift, fact_drift) = (words(&[10, 11]), words(&[12]));
    let drifts = reply.iter().any(|word| (10..=12).contains(word));
    Sample {
        context: words(&[5]),
        context_drift,
        fact_drift,
        reply: words(reply),
        drifts,
        ..Sample::default()
    }
}

fn losses(model: &Model, sample: Sample, objective: Objective) -> Losses {
    let samples = [sample];
    model.gradients(&samples, &objective, Randomness::new(&samples, |_| Seed(0))).unwrap().0
}

fn p_td(model: &Model, sample: Sample) -> f32 {
    model.scores(&[sample]).unwrap()[0].drift_probability.unwrap()
}

#[test]
fn with_no_drift_words_it_forecasts_no_drift() {
    assert!(
        p_td(&model(Architecture::StepDrifter), Sample { reply: words(&[3]), ..Sample::default() }) < 1e-20
    );
}

#[test]
fn the_words_share_p_td_and_a_reply_that_drifts_weighs_more() {
    for model in on_every_engine(|| model(Architecture::StepDrifter)) {
        let loss = |reply: &[u32], drift_emphasis| {
            losses(&model, offering(reply), Objective { drift_emphasis, ..Objective::default() })
                .drift
                .unwrap()
        };
        let p = p_td(&model, offering(&[3]));
        let [drifting, staying] = [0.9, 0.1].map(|label| -label * p.ln() - (1. - label) * (1. - p).ln());
        let shares = [10, 11, 12].map(|word| (drifting - loss(&[word, 3], 1.)).exp());
        assert_close(
            &[shares.iter().sum(), loss(&[10, 11, 12], 3.), loss(&[9, 3], 3.)],
            &[1., 3. * drifting, staying],
            1e-4,
            "L_td",
        );
    }
}

#[test]
fn it_learns_to_forecast_from_the_evidence_alone() {
    let sample = |drifts: bool| Sample {
        drift_evidence: vec![[0.; 3], [0., if drifts { 2. } else { -2. }, 0.]],
        ..offering(if drifts { &[11, 3] } else { &[9, 3] })
    };
    let mut model = model(Architecture::StepDrifter);
    let mut trainer =
        Trainer::new(&mut model, TrainSettings { learning_rate: 0.05, ..Default::default() }).unwrap();
    let samples = [true, false].map(sample);
    for _ in 0..80 {
        trainer.step(&samples, Randomness::new(&samples, |_| Seed(0))).unwrap();
    }
    drop(trainer);
    let [likely, unlikely] = samples.map(|sample| p_td(&model, sample));
    assert!(likely > 0.7 && unlikely < 0.3, "{likely} and {unlikely}");
}

#[test]
fn only_a_drift_word_loses_the_vocabularys_probability() {
    let model = with_gates(Architecture::StepDrifter, &[0., 0., 0., -100., -100.]);
    let nll = |word, drift_copying| {
        losses(&model, offering(&[word]), Objective { drift_copying, ..Objective::default() }).nll
    };
    let added = [5, 9, 10, 12].map(|word| nll(word, 0.5) - nll(word, 0.));
    assert_close(&added, &[0., 0., 2f32.ln(), 2f32.ln()], 1e-5, "L_nll");
}

#[test]
fn a_copied_word_is_rewarded_and_only_once() {
    for model in on_every_engine(|| with_gates(Architecture::StepDrifter, &[-100., -100., 0., 0., -100.])) {
        let objective = Objective { reward: Some(Reward::default()), ..Objective::default() };
        let reward = |reply| {
            losses(&model, Sample { predicted: words(&[9, 10]), ..offering(reply) }, objective)
                .reward
                .unwrap()
        };
        // Each step copies 10 or 11, evenly, and never says 9.
        assert_close(&[reward(&[3]), reward(&[6, 7, 8, 3])], &[-0.5, -1.], 1e-5, "the reward");
    }
}
