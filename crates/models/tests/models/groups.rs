//! Training in a group, here of threads, is the same training as alone.

use std::sync::{Barrier, Mutex};
use std::thread;

use wadai_corpus::WordId;
use wadai_models::{
    Alone, Architecture, Checkpoint, Config, Error, Event, Group, History, Model, Objective, Result, Reward,
    Sample, Seed, TrainSettings, Trainer, Training,
};

use crate::support::*;

/// Where threads lay out their bytes for each other.
struct Table {
    places: Mutex<Vec<Vec<u8>>>,
    barrier: Barrier,
}

struct Member<'a> {
    rank: usize,
    table: &'a Table,
    /// The length of each sum that it took part in.
    sums: Mutex<Vec<usize>>,
}

impl Member<'_> {
    fn gather(&self, bytes: Vec<u8>) -> Vec<Vec<u8>> {
        self.table.places.lock().unwrap()[self.rank] = bytes;
        self.table.barrier.wait();
        let all = self.table.places.lock().unwrap().clone();
        self.table.barrier.wait();
        all
    }
}

impl Group for Member<'_> {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.table.places.lock().unwrap().len()
    }

    fn sum(&self, values: &mut [f32]) {
        self.sums.lock().unwrap().push(values.len());
        let all = self.gather(values.iter().flat_map(|value| value.to_le_bytes()).collect());
        assert!(all.iter().all(|bytes| bytes.len() == 4 * values.len()));
        let sum = |at: usize| all.iter().map(|bytes| f32::from_le_bytes(bytes.as_chunks().0[at])).sum();
        values.iter_mut().enumerate().for_each(|(at, value)| *value = sum(at));
    }

    fn broadcast(&self, bytes: &mut [u8]) {
        bytes.copy_from_slice(&self.gather(bytes.to_vec())[0]);
    }
}

/// Each member's result, by rank.
fn in_group<T: Send>(size: usize, work: impl Fn(&Member) -> T + Sync) -> Vec<T> {
    let (table, work) =
        (&Table { places: Mutex::new(vec![vec![]; size]), barrier: Barrier::new(size) }, &work);
    thread::scope(|scope| {
        let start = |rank| scope.spawn(move || work(&Member { rank, table, sums: Mutex::default() }));
        (0..size).map(start).collect::<Vec<_>>().into_iter().map(|member| member.join().unwrap()).collect()
    })
}

/// Batches of three and of two, with every kind of noise.
fn settings() -> TrainSettings {
    let objective = Objective { dropout: 0.2, reward: Some(Reward::default()), ..Objective::default() };
    TrainSettings { epochs: Some(6), batch_size: 3, learning_rate: 0.01, objective, ..Default::default() }
}

struct Outcome {
    /// The losses of each step, and its tokens.
    steps: Vec<Vec<f32>>,
    history: History,
    checkpoint: Checkpoint,
}

/// Trains for at most `pieces`, from the leader's `checkpoint`.
fn train(
    group: &dyn Group,
    mut model: Model,
    settings: TrainSettings,
    checkpoint: Option<&Checkpoint>,
    pieces: usize,
) -> Result<Outcome> {
    // Two members take these in two pieces, of which the second has one example.
    let (train, valid) = (samples(), samples().into_iter().cycle().take(129).collect::<Vec<_>>());
    let mut training = Training::new(Trainer::new(&mut model, settings)?, &train, &valid, Seed(4))?;
    if let Some(checkpoint) = checkpoint.filter(|_| group.is_leader()) {
        training.restore(checkpoint.clone())?;
    }
    training.join(group)?;
    let mut steps = Vec::new();
    for event in std::iter::from_fn(|| training.advance().transpose()).take(pieces) {
        if let Event::Step { losses, tokens, .. } = event? {
            let terms = [Some(losses.total), Some(losses.nll), losses.switch, losses.drift, losses.reward];
            steps.push(terms.into_iter().flatten().chain([tokens as f32]).collect());
        }
    }
    Ok(Outcome { steps, history: training.history().clone(), checkpoint: training.checkpoint() })
}

#[track_caller]
fn assert_ends_alike(actual: &Outcome, expected: &Outcome) {
    let perplexities = |outcome: &Outcome| -> Vec<_> {
        outcome.history.epochs.iter().map(|epoch| epoch.perplexity.unwrap() as f32).collect()
    };
    assert_close(&perplexities(actual), &perplexities(expected), 1e-5, "perplexities");
    let weights = actual.checkpoint.best_weights();
    for (name, expected) in expected.checkpoint.best_weights() {
        assert_close(&values(&weights[&name]), &values(&expected), 1e-3, &name);
    }
}

#[test]
fn uneven_and_empty_shards_give_the_training_of_one_process() {
    for architecture in ARCHITECTURES {
        for backend in backends() {
            let model = || model(architecture).with_backend(backend.clone());
            let alone = train(&Alone, model(), settings(), None, usize::MAX).unwrap();
            for size in [2, 4] {
                let members =
                    in_group(size, |member| train(member, model(), settings(), None, usize::MAX).unwrap());
                assert_close(&members[0].steps.concat(), &alone.steps.concat(), 1e-6, "losses");
                assert_ends_alike(&members[0], &alone);
                let output = |outcome: &Outcome| values(&outcome.checkpoint.tensors["output.weight"]);
                let agrees = |member: &Outcome| {
                    member.steps == members[0].steps && output(member) == output(&members[0])
                };
                assert!(members.iter().all(agrees), "the members of a group of {size} differ");
            }
        }
    }
}

#[test]
fn a_group_of_any_size_goes_on_from_the_leaders_checkpoint() {
    let model = || model(Architecture::TopicDrifter);
    let unbroken = train(&Alone, model(), settings(), None, usize::MAX).unwrap();
    // Within the first epoch, within its validation, and within the second epoch.
    for pieces in [1, 3, 6] {
        let stopped = in_group(2, |member| train(member, model(), settings(), None, pieces).unwrap());
        for size in [1, 3] {
            let resume = |member: &Member| {
                train(member, model(), settings(), Some(&stopped[0].checkpoint), usize::MAX)
            };
            in_group(size, resume)
                .into_iter()
                .for_each(|member| assert_ends_alike(&member.unwrap(), &unbroken));
        }
    }
}

#[test]
fn all_members_find_a_divergence_at_the_same_step() {
    let settings = TrainSettings { learning_rate: 1e30, ..settings() };
    let steps = in_group(4, |member| match train(member, model(Architecture::Seq2seq), settings, None, 99) {
        Err(Error::NotFinite { step }) => step,
        _ => 0,
    });
    assert!(steps[0] > 0 && steps.iter().all(|&step| step == steps[0]), "{steps:?}");
}

#[test]
fn of_the_embedding_only_the_rows_in_use_are_sent() {
    let config = Config { vocabulary: 1000, embedding: 13, ..config(Architecture::Seq2seq) };
    let sample = |word| Sample { context: words(&[word, 9]), reply: vec![WordId::EOS], ..Sample::default() };
    let sums = in_group(2, |member| {
        let (mut model, train) = (Model::new(config, Seed(0)).unwrap(), [sample(500), sample(600)]);
        let trainer = Trainer::new(&mut model, TrainSettings::default()).unwrap();
        let mut training = Training::new(trainer, &train, &[], Seed(0)).unwrap();
        training.join(member).and_then(|()| training.advance()).unwrap();
        member.sums.lock().unwrap().clone()
    });
    // Each member's own word, the one that they share, and `<sos>`.
    assert!(sums[0].contains(&(4 * 13)) && !sums[0].contains(&(1000 * 13)), "{:?}", sums[0]);
}
