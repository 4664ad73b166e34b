//! A model of your own, from the parts: a GRU that attends to its prompt, and learns to say it backwards.
//!
//! `kernels` gives the layers, their gradients and Adam. One method of `decode`'s trait gives every search.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use wadai_models::Precision;
use wadai_models::candle_core::{DType, Device, Error, Result, Tensor, Var};
use wadai_models::decode::{self, Logits, Method, Prompt, Row, SpecialTokens, TokenId};
use wadai_models::kernels::{Adam, AdamSettings, AttentionPlan, Backend, Gradient, Pick, Segments, Softmax};

/// Starts and ends a reply.
const END: u32 = 0;
const WORDS: usize = 6;
const HIDDEN: usize = 24;

struct Network {
    backend: Backend,
    /// For the encoder and then the decoder: what each word brings to the gates, and the recurrent weights.
    grus: [[Var; 2]; 2],
    score: Var,
    output: Var,
}

/// Sequences end to end, with no padding.
struct Text {
    words: Vec<u32>,
    sequences: Segments,
}

impl Text {
    fn new(sequences: &[Vec<u32>]) -> Self {
        Self { words: sequences.concat(), sequences: Segments::from_lengths(sequences.iter().map(Vec::len)) }
    }
}

impl Network {
    fn new(rng: &mut Pcg64) -> Result<Self> {
        let mut weight = |shape: &[usize]| {
            let values = (0..shape.iter().product()).map(|_| rng.random_range(-0.3f32..0.3));
            Var::from_vec(values.collect(), shape, &Device::Cpu)
        };
        let mut gru =
            || Ok::<_, Error>([weight(&[WORDS, 3 * HIDDEN])?, weight(&[1, HIDDEN + 1, 3 * HIDDEN])?]);
        Ok(Self {
            backend: Backend::fused(Precision::Exact),
            grus: [gru()?, gru()?],
            score: weight(&[HIDDEN])?,
            output: weight(&[WORDS, 2 * HIDDEN])?,
        })
    }

    /// Every token's state, `[token, hidden]`, and each sequence's last, `[sequence, hidden]`.
    fn encode(&self, prompts: &Text) -> Result<(Tensor, Tensor)> {
        let [inputs, recurrent] = &self.grus[0];
        let zeros = Tensor::zeros((prompts.sequences.count(), HIDDEN), DType::F32, &Device::Cpu)?;
        let memory = self.backend.gru(inputs, &prompts.words, &prompts.sequences, recurrent, &zeros)?;
        let last = self.backend.select(&memory, prompts.sequences.iter().map(|tokens| tokens.end - 1))?;
        Ok((memory, last))
    }

    /// The states after the `fed` words, `[step, hidden]`, and the output layer's input, `[step, 2 × hidden]`.
    fn decode(
        &self,
        fed: &Text,
        before: &Tensor,
        memory: &Tensor,
        plan: &AttentionPlan,
    ) -> Result<[Tensor; 2]> {
        let [inputs, recurrent] = &self.grus[1];
        let states = self.backend.gru(inputs, &fed.words, &fed.sequences, recurrent, before)?;
        let weights = self.backend.attention_weights(memory, &states, &self.score, plan)?;
        let features = Tensor::cat(&[&states, &self.backend.weighted_sums(&weights, memory, plan)?], 1)?;
        Ok([states, features])
    }

    /// All but the output layer's, whose gradient comes from its own operation.
    fn inner_weights(&self) -> impl Iterator<Item = &Var> {
        self.grus.iter().flatten().chain([&self.score])
    }

    /// Of the mean negative log-likelihood, for the inner weights and then the output layer's.
    fn gradients(&self, prompts: &[Vec<u32>], replies: &[Vec<u32>]) -> Result<Vec<Gradient>> {
        let prompts = Text::new(prompts);
        let fed = Text::new(&Vec::from_iter(replies.iter().map(|reply| [&[END], &reply[..]].concat())));
        // Each reply's steps attend to its own prompt.
        let groups =
            fed.sequences.iter().enumerate().map(|(prompt, steps)| (steps.len(), prompt..prompt + 1));
        let plan = AttentionPlan::new(prompts.sequences.clone(), groups)?;
        let (memory, last) = self.encode(&prompts)?;
        let [_, features] = self.decode(&fed, &last, &memory, &plan)?;

        let targets = replies.iter().flat_map(|reply| reply.iter().chain(&[END]));
        let picks = targets.enumerate().map(|(row, &word)| Pick { row, word: word as usize }).collect();
        let softmax = Softmax { picks, gumbel: None };
        let log_probs = self.backend.log_probs(&features, &self.output, vec![softmax], None)?;
        let store = log_probs.values[0].mean_all()?.neg()?.backward()?;
        let inner = self.inner_weights().map(|weight| Gradient::of(weight, &store));
        inner.chain([log_probs.weight_gradient(&store)]).collect()
    }
}

/// The replies to one prompt, while they are being searched for.
struct Replying<'a> {
    network: &'a Network,
    memory: Tensor,
    /// `[row, hidden]`
    states: Tensor,
}

impl decode::Model for Replying<'_> {
    type Error = Error;

    fn logits(&mut self, rows: &[Row<'_>]) -> Result<Logits> {
        let Network { backend, output, .. } = self.network;
        let before = backend.select(&self.states, rows.iter().map(|row| row.parent))?;
        let last_word = |row: &Row| vec![row.tokens.last().map_or(END, |token| token.0)];
        let fed = Text::new(&Vec::from_iter(rows.iter().map(last_word)));
        let plan = AttentionPlan::new(Segments::from_lengths([self.memory.dim(0)?]), [(rows.len(), 0..1)])?;
        let [states, features] = self.network.decode(&fed, &before, &self.memory, &plan)?;
        self.states = states.detach();
        Ok(Logits::new(backend.linear(&features, output, None)?.flatten_all()?.to_vec1()?, WORDS))
    }
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let mut rng = Pcg64::seed_from_u64(0);
    let network = Network::new(&mut rng)?;
    let mut adam =
        Adam::new(network.backend.clone(), network.inner_weights().chain([&network.output]).cloned())?;
    for _ in 0..300 {
        let mut prompt =
            |at: usize| Vec::from_iter((0..2 + at % 3).map(|_| rng.random_range(1..WORDS as u32)));
        let prompts = Vec::from_iter((0..32).map(&mut prompt));
        let replies = Vec::from_iter(prompts.iter().map(|prompt| prompt.iter().rev().copied().collect()));
        adam.step(
            &network.gradients(&prompts, &replies)?,
            AdamSettings { learning_rate: 0.01, max_norm: 5. },
        )?;
    }

    let (memory, states) = network.encode(&Text::new(&[vec![3, 1, 4, 2]]))?;
    let (settings, special) =
        (decode::Settings::new(Method::beam(3), 8), SpecialTokens { end: &[TokenId(END)], banned: &[] });
    let mut replying = Replying { network: &network, memory, states };
    let replies = decode::search(&mut replying, &settings, special, &[Prompt::seeded(0)])?;
    println!("3 1 4 2 backwards is {:?}", Vec::from_iter(replies[0][0].tokens.iter().map(|token| token.0)));
    assert_eq!(replies[0][0].tokens, [2, 4, 1, 3].map(TokenId));
    Ok(())
}
