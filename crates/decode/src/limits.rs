//! The constraints that the settings and the special tokens stand for.

use std::borrow::Cow;

use crate::dense::DenseRow;
use crate::sequences::completion;
use crate::{Constraint, Effects, History, Method, Prompt, Settings, SpecialTokens, TokenId};

/// What every constraint together says of the token after `reply`.
pub(crate) fn effects_after(
    reply: &[TokenId],
    prompt: &Prompt<'_>,
    settings: &Settings,
    special: SpecialTokens<'_>,
) -> Effects {
    let text: Cow<_> =
        if prompt.prefix.is_empty() { reply.into() } else { [prompt.prefix, reply].concat().into() };
    let limits: [&dyn Constraint; 5] = [
        &special,
        &NoNgramOf { source: &text, order: settings.no_repeat_ngram },
        &NoNgramOf { source: prompt.context, order: settings.no_context_ngram },
        &RepetitionPenalty::of(settings),
        &MinLength { length: settings.min_length, end: special.end },
    ];
    let mut effects = Effects::default();
    for constraint in prompt.constraints.iter().chain(&limits) {
        constraint.apply(History { reply, text: &text }, &mut effects);
    }
    effects.tidy();
    effects
}

impl Constraint for SpecialTokens<'_> {
    fn apply(&self, _: History<'_>, next: &mut Effects) {
        self.banned.iter().for_each(|&token| next.ban(token));
        self.end.iter().for_each(|&token| next.stop(token));
    }
}

/// Bans whatever would stop a reply too soon, so it comes after every other constraint.
struct MinLength<'a> {
    length: usize,
    end: &'a [TokenId],
}

impl Constraint for MinLength<'_> {
    fn apply(&self, history: History<'_>, next: &mut Effects) {
        // Any stop but an end token stays in the reply, and so counts towards its length.
        match self.length.saturating_sub(history.reply.len()) {
            0 => {}
            1 => next.bans.extend(self.end),
            _ => next.bans.append(&mut next.stops),
        }
    }
}

/// Bans the tokens that would complete an n-gram of `source`. An order is at least 1.
struct NoNgramOf<'a> {
    source: &'a [TokenId],
    order: Option<usize>,
}

impl Constraint for NoNgramOf<'_> {
    fn apply(&self, history: History<'_>, next: &mut Effects) {
        let ngrams = self.order.into_iter().flat_map(|order| self.source.windows(order));
        ngrams.filter_map(|ngram| completion(history.text, ngram)).for_each(|token| next.ban(token));
    }
}

/// Scales the scores of the tokens already in the text, each once.
#[derive(Clone, Copy)]
pub(crate) struct RepetitionPenalty {
    factor: f32,
    /// As in transformers, a beam scales log-probabilities, and the other methods scale raw logits.
    scales_log_probs: bool,
}

impl RepetitionPenalty {
    pub fn of(settings: &Settings) -> Self {
        let scales_log_probs = matches!(settings.method, Method::Beam(beam) if beam.width > 1);
        Self { factor: settings.repetition_penalty, scales_log_probs }
    }

    pub fn is_on(self) -> bool {
        self.factor != 1.0
    }

    /// Turns the repeats into boosts. The penalty applies to a score after its other boosts.
    pub fn resolve(self, row: &DenseRow<'_>, effects: &mut Effects) {
        let boost = |&token: &TokenId| {
            let logit = row.logit(token)?;
            let score =
                effects.boost_of(token) + if self.scales_log_probs { row.log_prob(logit) } else { logit };
            let penalised = if score < 0.0 { score * self.factor } else { score / self.factor };
            Some((token, penalised - score))
        };
        let boosts: Vec<_> = effects.repeats.iter().filter_map(boost).collect();
        effects.boosts.extend(boosts);
        effects.tidy_boosts();
    }
}

impl Constraint for RepetitionPenalty {
    fn apply(&self, history: History<'_>, next: &mut Effects) {
        if self.is_on() {
            next.repeats.extend(history.text);
        }
    }
}
