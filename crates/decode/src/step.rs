//! One call to the model: from unfinished replies to the tokens that each may take.

use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use crate::beam::Branch;
use crate::dense::DenseRow;
use crate::limits::RepetitionPenalty;
use crate::sampling::stream_at;
use crate::{Candidate, Effects, Method, Model, Row, Sampling, SearchError, Settings, nucleus};

/// An unfinished reply, and what is known of its next token.
pub(crate) struct Question<'a> {
    pub prompt: usize,
    pub branch: &'a Branch,
    /// A seed for each sample that draws from this row: all of a prompt's at first, and later one.
    pub seeds: &'a [u64],
    pub effects: Effects,
}

impl Question<'_> {
    fn row(&self) -> Row<'_> {
        let (&Branch { parent, ref tokens, .. }, Effects { bans, boosts, .. }) = (self.branch, &self.effects);
        Row { prompt: self.prompt, parent, tokens, bans, boosts }
    }

    fn streams(&self) -> impl Iterator<Item = Pcg64Mcg> {
        self.seeds.iter().map(|&seed| stream_at(seed, self.branch.tokens.len()))
    }
}

/// The tokens that a reply may take: the best, in order, or a draw for each of its seeds.
pub(crate) struct Answer {
    pub candidates: Vec<Candidate>,
    pub effects: Effects,
}

/// Takes step number `step` of the model, for at least one question.
pub(crate) fn ask<M: Model + ?Sized>(
    model: &mut M,
    mut questions: Vec<Question<'_>>,
    settings: &Settings,
    step: usize,
) -> Result<Vec<Answer>, SearchError<M::Error>> {
    if let Some(broken) = questions.iter().find(|question| !question.effects.is_finite()) {
        return Err(SearchError::Boost { step, prompt: broken.prompt });
    }
    let candidates = candidates(model, &mut questions, settings, step).map_err(SearchError::Model)?;
    if candidates.len() != questions.len() {
        return Err(SearchError::Shape { step, rows: questions.len() });
    }
    let answer = |(question, mut candidates): (Question<'_>, Vec<Candidate>)| {
        if candidates.iter().any(|candidate| !candidate.log_prob.is_finite()) {
            return Err(SearchError::NotFinite { step, prompt: question.prompt });
        }
        if let Method::Sample(sampling @ Sampling { top_k: Some(_), .. }) = settings.method {
            candidates = question.streams().filter_map(|stream| sampling.draw(&candidates, stream)).collect();
        }
        Ok(Answer { candidates, effects: question.effects })
    };
    questions.into_iter().zip(candidates).map(answer).collect()
}

/// Asks for a shortlist, unless the settings need the row's tail or its repeated tokens' logits.
fn candidates<M: Model + ?Sized>(
    model: &mut M,
    questions: &mut [Question<'_>],
    settings: &Settings,
    step: usize,
) -> Result<Vec<Vec<Candidate>>, M::Error> {
    let (need, penalty) = (Need::of(settings, questions, step), RepetitionPenalty::of(settings));
    let rows: Vec<_> = questions.iter().map(Question::row).collect();
    if let Need::Best(k) = need
        && !penalty.is_on()
    {
        return model.best(&rows, k);
    }
    let logits = model.logits(&rows)?;
    let select = |(logits, question): (&[f32], &mut Question<'_>)| {
        DenseRow::select(logits, |row| {
            penalty.resolve(row, &mut question.effects);
            let Effects { bans, boosts, .. } = &question.effects;
            match need {
                Need::Best(k) => row.best(bans, boosts, k),
                Need::Draws(sampling) => nucleus::draw(row, bans, boosts, sampling, question.streams()),
            }
        })
    };
    Ok(logits.rows(questions.len()).zip(questions).map(select).collect())
}

/// What a method needs from each row.
#[derive(Clone, Copy)]
enum Need {
    Best(usize),
    Draws(Sampling),
}

impl Need {
    fn of(settings: &Settings, questions: &[Question<'_>], step: usize) -> Self {
        match settings.method {
            Method::Sample(sampling) => sampling.top_k.map_or(Self::Draws(sampling), Self::Best),
            // One row may have to refill the whole beam besides ending. A group needs as many, since it
            // may pass over every token that the others took.
            Method::Beam(beam) if beam.width > 1 && step + 1 < settings.max_length => {
                let stops = questions.iter().map(|question| question.effects.stops.len());
                Self::Best(beam.width + stops.max().unwrap_or(0))
            }
            // A beam of one stops when it ends, and so does any beam at the last step.
            method => Self::Best(method.width()),
        }
    }
}
