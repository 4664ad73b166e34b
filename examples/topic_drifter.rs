//! The Topic Drifter, stage by stage: trains a small one, then shows and scores its held-out replies.
//!
//! `cargo run --release --example topic_drifter -- [DATA] [--device cuda] [--exact]`

mod options;

use clap::Parser;
use options::Options;
use wadai_corpus::{Corpus, Encoder, Example, Split, WordId};
use wadai_decode::Method;
use wadai_metrics::{Bleu, Dist};
use wadai_models::{Architecture, Config, Event, Model, Sample, Seed, TrainSettings, Trainer};
use wadai_topic_drift::{DriftLabel, Neighbours, Topics, WordVectors};

const SEED: Seed = Seed(0);

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let device = options.device.open()?;
    let corpus = Corpus::read(&options.data)?;
    let encoder = Encoder::fit(corpus.split(Split::Train), &Default::default())?;
    let vocabulary = encoder.vocabulary().len();

    // Drift words are the neighbours of topic words, in vectors computed from the corpus.
    let drift = wadai_topic_drift::Settings { dimension: 64, ..Default::default() };
    let vectors =
        WordVectors::from_corpus(vocabulary, encoder.sequences(corpus.split(Split::Train)), &drift, SEED.0)?;
    let neighbours = Neighbours::new(&vectors, drift.neighbours);
    let topics_of = |example: &Example| {
        let (context, facts) = (example.context_content_words(), example.fact_content_words());
        Topics::find(context, facts, |word| encoder.idf(word), &neighbours, &drift)
    };
    let sample = |example: &Example| {
        let topics = topics_of(example);
        let drifts = topics.label(&example.reply()) == DriftLabel::Drift;
        let (context_drift, fact_drift) = (topics.context.drift_words, topics.facts.drift_words);
        Sample { context_drift, fact_drift, drifts, ..example.into() }
    };
    let examples = Split::ALL.map(|split| encoder.examples(corpus.split(split)).0);
    let [train, valid, test] =
        examples.each_ref().map(|examples| examples.iter().map(sample).collect::<Vec<_>>());

    let config = Config::new(Architecture::TopicDrifter, vocabulary, 64, 64);
    let model = Model::new(config, SEED)?.with_word_vectors(|word| vectors.get(word))?;
    let mut model = model.on(&device, options.precision())?;
    let training =
        TrainSettings { max_steps: Some(1000), batch_size: 32, learning_rate: 5e-3, ..Default::default() };
    Trainer::new(&mut model, training)?.fit(&train, &valid, SEED, |event| {
        if let Event::Epoch(epoch) = event {
            eprintln!("{epoch}");
        }
    })?;

    let decoding = wadai_decode::Settings {
        min_length: 1,
        no_repeat_ngram: Some(2),
        ..wadai_decode::Settings::new(Method::beam(5), 32)
    };
    let (mut replies, mut references) = (Vec::new(), Vec::new());
    for (examples, samples) in examples[2].chunks(64).zip(test.chunks(64)) {
        for (example, best) in examples.iter().zip(model.reply(samples, &decoding, SEED)?) {
            let text = |words: &[WordId]| encoder.decode(words, example);
            if replies.len() % test.len().div_ceil(8) == 0 {
                let Topics { context, facts } = topics_of(example);
                println!("\ncontext      {}", text(&example.context()));
                println!("facts        {}", text(&example.facts().concat()));
                println!("topic words  {} | {}", text(&context.topic_words), text(&facts.topic_words));
                println!("drift words  {} | {}", text(&context.drift_words), text(&facts.drift_words));
                println!("reply        {}", text(&best[0].words));
            }
            replies.push(text(&best[0].words));
            references.push(encoder.tokenizer().detokenize(example.reference(encoder.vocabulary())));
        }
    }
    println!("\n{} test replies: perplexity {:.2}", replies.len(), model.perplexity(&test)?);
    println!("{}\n{}", Bleu::default().score(&replies, &[references])?, Dist::new(2).score(&replies)?);
    Ok(())
}
