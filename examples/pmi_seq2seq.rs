//! The PMI-reward seq2seq, stage by stage: trains a small one with and without the reward, and counts
//! the predicted words in their replies to the validation split.
//!
//! `cargo run --release --example pmi_seq2seq -- [DATA] [--device cuda] [--exact]`

mod options;

use clap::Parser;
use options::Options;
use wadai_corpus::{Corpus, Encoder, Example, Split};
use wadai_decode::Method;
use wadai_models::{Architecture, Config, Model, Objective, Reward, Sample, Seed, TrainSettings, Trainer};
use wadai_pmi_lexicon::Lexicon;

const SEED: Seed = Seed(0);

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let device = options.device.open()?;
    let corpus = Corpus::read(&options.data)?;
    let last_turn_only = wadai_corpus::Settings { context_turns: 1, facts: 0, ..Default::default() };
    let encoder = Encoder::fit(corpus.split(Split::Train), &last_turn_only)?;
    let vocabulary = encoder.vocabulary().len();
    let examples = [Split::Train, Split::Valid].map(|split| encoder.examples(corpus.split(split)).0);

    // Eq. (P1), (P2): the 10 words that most follow an utterance, from pairs seen at least 5 times.
    let lexicon =
        Lexicon::count(vocabulary, examples[0].iter().map(|pair| (pair.context(), pair.reply())), 5);
    let mut predictor = lexicon.predictor();
    let mut sample =
        |pair: &Example| Sample { predicted: predictor.predict(pair.context(), 10), ..pair.into() };
    let [train, valid] = examples.each_ref().map(|pairs| pairs.iter().map(&mut sample).collect::<Vec<_>>());

    for alpha in [0., 0.1] {
        let config = Config::new(Architecture::Seq2seq, vocabulary, 64, 64);
        let mut model = Model::new(config, SEED)?.on(&device, options.precision())?;
        let objective =
            Objective { reward: Some(Reward { alpha, ..Reward::default() }), ..Objective::default() };
        let training =
            TrainSettings { max_steps: Some(1000), learning_rate: 5e-3, objective, ..Default::default() };
        let history = Trainer::new(&mut model, training)?.fit(&train, &valid, SEED, |_| {})?;
        println!("alpha {alpha}: {history}");

        let decoding = wadai_decode::Settings {
            no_repeat_ngram: Some(2),
            ..wadai_decode::Settings::new(Method::beam(5), 32)
        };
        let mut replies = Vec::new();
        for batch in valid.chunks(64) {
            replies.extend(
                model.reply(batch, &decoding, SEED)?.into_iter().map(|mut best| best.remove(0).words),
            );
        }
        for ((pair, sample), reply) in examples[1].iter().zip(&valid).zip(&replies).take(3) {
            println!("\n  utterance  {}", encoder.decode(&sample.context, pair));
            println!("  predicted  {}", encoder.decode(&sample.predicted, pair));
            println!("  reply      {}", encoder.decode(reply, pair));
        }
        let uses = replies
            .iter()
            .zip(&valid)
            .flat_map(|(reply, sample)| reply.iter().filter(|word| sample.predicted.contains(word)));
        println!("\n  {} of {} words were predicted\n", uses.count(), replies.concat().len());
    }
    Ok(())
}
