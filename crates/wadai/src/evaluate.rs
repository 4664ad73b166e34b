//! Scoring a run on dialogues.

use serde::Serialize;
use wadai_corpus::{Dialogue, Example, ExampleReport};
use wadai_metrics::{Bleu, Dist, Tokeniser, mean_length};

use crate::{Decoding, Error, Reply, Result, Run};

/// A run's scores on some dialogues, and the replies that earned them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evaluation {
    /// The scores.
    pub scores: Scores,
    /// One for each example, in order.
    pub exchanges: Vec<Exchange>,
    /// What was cut from the dialogues.
    pub report: ExampleReport,
}

/// Replies and references are scored as the tokeniser's words, never through the vocabulary.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scores {
    /// The number of replies.
    pub examples: usize,
    /// The references' perplexity per token under the model.
    pub perplexity: f64,
    /// The share of those tokens that are outside the vocabulary. They all count as the one word `<unk>`,
    /// so a large share makes the perplexity look better than it is.
    pub unknown_share: f64,
    /// BLEU-4, from 0 to 100.
    pub bleu: f64,
    /// Cumulative BLEU-2.
    pub bleu_2: f64,
    /// Distinct words over all words of the replies.
    pub dist_1: f64,
    /// Distinct bigrams over all bigrams of the replies.
    pub dist_2: f64,
    /// The replies' words in all. dist-n falls as this grows.
    pub tokens: usize,
    /// Words to a reply.
    pub mean_length: f64,
    /// The mean number of a reply's words that are drift words, for a model that has them.
    pub drift_words_per_reply: Option<f64>,
    /// The share of the replies' words that the lexicon predicted, for a model that has one.
    pub predicted_word_use: Option<f64>,
    /// The settings of `bleu`, which is given words that the run has already tokenised.
    pub signature: String,
    /// How the replies were made.
    pub decoding: Decoding,
}

/// One turn, the model's reply to it and the real one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exchange {
    /// The context's last turn, as the model read it.
    pub turn: String,
    /// The model's reply.
    pub reply: Reply,
    /// The real reply, uncut.
    pub reference: String,
}

impl Run {
    /// Replies wherever `dialogues` have a reply to learn, and scores the replies against the real ones.
    /// For a held-out score, leave out those that the run was [trained on](Self::trained_on).
    pub fn evaluate(&self, dialogues: &[Dialogue], decoding: &Decoding) -> Result<Evaluation> {
        let encoder = &self.preparer.encoder;
        let (examples, report) = encoder.examples(&self.with_background(dialogues));
        if examples.is_empty() {
            return Err(Error::NothingToScore);
        }
        let replies = self.reply_to_examples(&examples, decoding)?;
        let scores = self.score(&examples, &report, &replies, decoding)?;
        let exchange = |(example, reply): (&Example, Reply)| Exchange {
            turn: encoder.decode(&example.last_turn(), example),
            reference: encoder.tokenizer().detokenize(example.reference(encoder.vocabulary())),
            reply,
        };
        Ok(Evaluation { scores, exchanges: examples.iter().zip(replies).map(exchange).collect(), report })
    }

    fn score(
        &self,
        examples: &[Example],
        report: &ExampleReport,
        replies: &[Reply],
        decoding: &Decoding,
    ) -> Result<Scores> {
        let vocabulary = self.preparer.encoder.vocabulary();
        let references =
            [examples.iter().map(|example| example.reference(vocabulary).join(" ")).collect::<Vec<_>>()];
        let lines: Vec<_> = replies.iter().map(|reply| reply.words.join(" ")).collect();
        let bleu = |max_order| {
            Bleu { max_order, tokeniser: Tokeniser::None, lowercase: false }.score(&lines, &references)
        };
        let (bleu_4, dist_1) = (bleu(4)?, Dist::new(1).score(&lines)?);

        let tokens: usize = replies.iter().map(|reply| reply.words.len()).sum();
        let uses = |offered: fn(&Reply) -> &[String]| {
            replies
                .iter()
                .flat_map(|reply| reply.words.iter().filter(|word| offered(reply).contains(word)))
                .count() as f64
        };
        let model = self.settings().model;
        Ok(Scores {
            examples: examples.len(),
            perplexity: self.model.perplexity(&self.preparer.dataset(examples))?,
            unknown_share: (report.unknown_reply_tokens + report.copyable_reply_tokens) as f64
                / examples.iter().map(Example::reply_len).sum::<usize>() as f64,
            bleu: bleu_4.score,
            bleu_2: bleu(2)?.score,
            dist_1: dist_1.score,
            dist_2: Dist::new(2).score(&lines)?.score,
            tokens,
            mean_length: mean_length(&lines, Tokeniser::None)?,
            drift_words_per_reply: model
                .uses_drift_words()
                .then(|| uses(|reply| &reply.drift_words) / replies.len() as f64),
            predicted_word_use: model
                .uses_predicted_words()
                .then(|| uses(|reply| &reply.predicted_words) / tokens.max(1) as f64),
            signature: bleu_4.signature.to_string(),
            decoding: decoding.clone(),
        })
    }
}
