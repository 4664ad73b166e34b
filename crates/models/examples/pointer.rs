//! Trains a pointer-generator on a few lines of text, and has it copy a name that it has never seen.

use wadai_models::corpus::{self, Dialogue, Encoder};
use wadai_models::decode::{self, Method};
use wadai_models::{Architecture, Config, Model, Sample, Seed, TrainSettings, Trainer};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let dialogues = ["Ada", "Boris", "Chiyo", "Dev", "Elena", "Femi"]
        .map(|name| Dialogue::new([format!("My name is {name}."), format!("Hello, {name}!")]));
    let encoder = Encoder::fit(&dialogues, &corpus::Settings::default())?;
    let samples = Vec::from_iter(encoder.examples(&dialogues).0.iter().map(Sample::from));

    let config = Config::new(Architecture::Pointer, encoder.vocabulary().len(), 16, 16);
    let mut model = Model::new(config, Seed(0))?;
    let settings = TrainSettings { epochs: Some(60), learning_rate: 0.02, ..TrainSettings::default() };
    Trainer::new(&mut model, settings)?.fit(&samples, &[], Seed(0), |_| {})?;

    let (prompts, _) = encoder.prompts(&[Dialogue::new(["My name is Zorblax."])]);
    let replies =
        model.reply(&[Sample::from(&prompts[0])], &decode::Settings::new(Method::beam(3), 10), Seed(0))?;
    let reply = encoder.decode(&replies[0][0].words, &prompts[0]);
    println!("{reply}");
    assert_eq!(reply, "hello, zorblax!");
    Ok(())
}
