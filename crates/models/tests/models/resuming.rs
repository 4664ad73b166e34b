//! A training that is saved and restored goes on as if it had not stopped.

use wadai_models::{
    Architecture, Checkpoint, Model, Objective, Reward, Sample, Seed, TrainSettings, Trainer, Training,
};

use crate::support::*;

/// Three steps an epoch, with every kind of noise, and so fast that it overfits and stops early.
fn settings() -> TrainSettings {
    let objective = Objective { dropout: 0.2, reward: Some(Reward::default()), ..Objective::default() };
    TrainSettings { batch_size: 2, learning_rate: 0.1, objective, ..TrainSettings::default() }
}

/// Two batches, so that training can also stop in the middle of validation.
fn valid() -> Vec<Sample> {
    vec![Sample { context: words(&[9, 10]), reply: words(&[6, 7, 5, 3]), ..Sample::default() }; 65]
}

/// Goes on from `checkpoint` for at most `pieces`, and tells what happened.
fn advance(model: &mut Model, checkpoint: Option<Checkpoint>, pieces: usize) -> (Vec<String>, Checkpoint) {
    let (train, valid) = (samples(), valid());
    let mut training =
        Training::new(Trainer::new(model, settings()).unwrap(), &train, &valid, Seed(4)).unwrap();
    if let Some(Checkpoint { position, tensors }) = checkpoint {
        let position = serde_json::from_str(&serde_json::to_string(&position).unwrap()).unwrap();
        training.restore(Checkpoint { position, tensors }).unwrap();
    }
    let events = std::iter::from_fn(|| training.advance().unwrap()).take(pieces);
    (events.map(|event| format!("{event:?}")).collect(), training.checkpoint())
}

#[test]
fn stopping_after_every_piece_changes_no_loss_no_stopping_point_and_no_weight() {
    for architecture in ARCHITECTURES {
        let mut unbroken = model(architecture);
        let (expected, _) = advance(&mut unbroken, None, usize::MAX);
        assert!((200..1000).contains(&expected.len()), "it should stop early, not after {}", expected.len());

        let (mut checkpoint, mut restored) = (None, model(architecture));
        // The last round finds training over.
        for piece in 0..=expected.len() {
            restored = model(architecture);
            let (events, saved) = advance(&mut restored, checkpoint, 1);
            assert_eq!(events.first(), expected.get(piece));
            checkpoint = Some(saved);
        }
        assert_eq!(weights(&restored), weights(&unbroken));
    }
}

#[test]
fn another_networks_checkpoint_is_refused_and_changes_nothing() {
    let (_, checkpoint) = advance(&mut model(Architecture::TopicDrifter), None, 2);
    let (mut other, train) = (model(Architecture::Seq2seq), samples());
    let before = weights(&other);
    let mut training =
        Training::new(Trainer::new(&mut other, settings()).unwrap(), &train, &train, Seed(4)).unwrap();
    assert!(training.restore(checkpoint).unwrap_err().to_string().contains("`output.weight` has shape"));
    assert_eq!(weights(&other), before);
}
