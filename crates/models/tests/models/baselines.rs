//! What sets each baseline apart.

use std::slice::from_ref;

use wadai_models::{Architecture, Model, Objective, Randomness, Sample, Seed};

use crate::support::*;

fn first_step(model: &Model, sample: &Sample) -> Vec<f32> {
    distributions(model, from_ref(sample)).remove(0).remove(0)
}

fn with_facts(facts: &[&[u32]]) -> Sample {
    let facts = facts.iter().map(|fact| words(fact)).collect();
    Sample { context: words(&[5, 6]), facts, reply: words(&[3]), ..Sample::default() }
}

#[test]
fn each_reads_its_own_sources_and_no_others() {
    let plain = with_facts(&[&[7, 8]]);
    let others = [with_facts(&[&[9]]), Sample { context_drift: words(&[10]), ..plain.clone() }];
    let reads = |architecture| {
        let model = model(architecture);
        others.each_ref().map(|other| first_step(&model, other) != first_step(&model, &plain))
    };
    let [nothing, facts, both] = [[false, false], [true, false], [true, true]];
    assert_eq!(ARCHITECTURES.map(reads), [nothing, facts, nothing, facts, both, both]);
}

#[test]
fn pgn_mixes_the_vocabulary_with_the_context() {
    let sample = Sample { context: words(&[5, 23]), ..with_facts(&[]) };
    let p = first_step(&with_gates(Architecture::Pointer, &[0., 3f32.ln()]), &sample);
    assert_close(&[p[23]], &[0.75 / 2.], 1e-5, "the unknown word");
}

#[test]
fn kg_pgn_attends_to_the_facts_words_at_once_and_the_drifter_to_each_fact() {
    let copied = |architecture| {
        first_step(&with_gates(architecture, &[0., 0., 100.]), &with_facts(&[&[7], &[8, 9, 9]]))[7..10]
            .to_vec()
    };
    assert_close(&copied(Architecture::KgPointer), &[0.25, 0.25, 0.5], 1e-5, "kgPGN");
    assert_close(&copied(Architecture::TopicDrifter), &[0.5, 1. / 6., 1. / 3.], 1e-5, "the drifter");
}

#[test]
fn kg_s2s_reads_facts_as_bags_and_without_them_is_s2s() {
    let kg = model(Architecture::KgSeq2seq);
    let of = |facts: &[&[u32]]| first_step(&kg, &with_facts(facts));
    assert_close(&of(&[&[7, 8], &[9]]), &of(&[&[9], &[8, 7]]), 1e-5, "another order");
    assert_close(&of(&[&[7, 8], &[7, 8]]), &of(&[&[7, 8]]), 1e-5, "weights that sum to one");
    assert_ne!(of(&[&[7, 8], &[9]]), of(&[&[7], &[8, 9]]));

    let mut weights = kg.weights();
    weights.remove("fact_memory.weight");
    let plain = Model::from_weights(config(Architecture::Seq2seq), weights).unwrap();
    assert_eq!(of(&[]), first_step(&plain, &with_facts(&[])));
}

#[test]
fn only_the_drifters_have_a_switch_loss_or_forecast_drift() {
    for architecture in ARCHITECTURES {
        let (model, samples, drifts) = (
            model(architecture),
            samples(),
            matches!(architecture, Architecture::TopicDrifter | Architecture::StepDrifter),
        );
        let randomness = Randomness::new(&samples, |_| Seed(0));
        let (losses, _) = model.gradients(&samples, &Objective::default(), randomness).unwrap();
        assert_eq!([losses.switch.is_some(), losses.drift.is_some()], [drifts; 2]);
        assert_eq!(model.scores(&samples).unwrap()[0].drift_probability.is_some(), drifts);
    }
}

#[test]
fn the_forecast_of_drift_is_what_the_drift_loss_is_taken_of() {
    let (model, sample) = (model(Architecture::TopicDrifter), [Sample { drifts: true, ..with_facts(&[]) }]);
    let p = model.scores(&sample).unwrap()[0].drift_probability.unwrap();
    let (losses, _) =
        model.gradients(&sample, &Objective::default(), Randomness::new(&sample, |_| Seed(0))).unwrap();
    assert_close(&[losses.drift.unwrap()], &[-0.9 * p.ln() - 0.1 * (1. - p).ln()], 1e-5, "L_td");
}
