//! The one loop behind every method: ask the model, choose, advance the beams.

use crate::bans::bans_after;
use crate::beam::{Beam, Rules};
use crate::nucleus;
use crate::sampling::stream_at;
use crate::{Candidate, Hypothesis, Method, Model, Row, Sampling, SearchError, Settings, SpecialTokens};

/// Generates replies to a batch of prompts, which the model holds and `seeds` counts.
///
/// Returns each prompt's hypotheses, best first: at least one, and at most `n_best` from a beam. A
/// prompt's draw depends on its seed and the step alone, so its replies do not depend on the batch.
/// Greedy and beam search ignore the seeds' values.
///
/// A reply whose every next token is banned or impossible stops there, not [`ended`](Hypothesis::ended).
/// It is returned only if its prompt has no other.
pub fn search<M: Model + ?Sized>(
    model: &mut M,
    settings: &Settings,
    special: SpecialTokens<'_>,
    seeds: &[u64],
) -> Result<Vec<Vec<Hypothesis>>, SearchError<M::Error>> {
    settings.validate()?;
    let rules = Rules::new(settings, special.end);
    let mut beams: Vec<_> = (0..seeds.len()).map(|prompt| Beam::new(prompt, rules)).collect();
    let mut step = 0;
    while beams.iter().any(|beam| !beam.live().is_empty()) {
        let candidates = ask(model, &beams, settings, special, seeds, step)?;
        let mut first_row = 0;
        for beam in &mut beams {
            let own = &candidates[first_row..][..beam.live().len()];
            beam.advance(own, first_row);
            first_row += own.len();
        }
        step += 1;
    }
    Ok(beams.into_iter().map(Beam::into_best).collect())
}

/// One step of the model: the candidates of every live prefix, in the order of the beams.
fn ask<M: Model + ?Sized>(
    model: &mut M,
    beams: &[Beam],
    settings: &Settings,
    special: SpecialTokens<'_>,
    seeds: &[u64],
    step: usize,
) -> Result<Vec<Vec<Candidate>>, SearchError<M::Error>> {
    let prefixes =
        beams.iter().enumerate().flat_map(|(prompt, beam)| beam.live().iter().map(move |p| (prompt, p)));
    let bans: Vec<_> =
        prefixes.clone().map(|(_, prefix)| bans_after(&prefix.tokens, settings, special)).collect();
    let rows: Vec<_> = prefixes
        .zip(&bans)
        .map(|((prompt, prefix), bans)| Row {
            prompt,
            parent: prefix.parent,
            tokens: &prefix.tokens,
            bans,
            boosts: &[],
        })
        .collect();
    let mut candidates = match settings.method {
        Method::Sample(sampling @ Sampling { top_k: None, .. }) => {
            model.logits(&rows).map_err(SearchError::Model)?.each_row(&rows, |logits, normaliser, index| {
                let row = &rows[index];
                let drawn = nucleus::draw(logits, row, sampling, stream_at(seeds[row.prompt], step));
                let candidate = |(token, logit)| Candidate { token, log_prob: normaliser.log_prob(logit) };
                Vec::from_iter(drawn.map(candidate))
            })
        }
        _ => model.best(&rows, candidates_needed(settings, step)).map_err(SearchError::Model)?,
    };
    check_answer(&rows, &candidates, step)?;
    if let Method::Sample(sampling @ Sampling { top_k: Some(_), .. }) = settings.method {
        for (next, row) in candidates.iter_mut().zip(&rows) {
            *next = Vec::from_iter(sampling.draw(next, stream_at(seeds[row.prompt], step)));
        }
    }
    Ok(candidates)
}

fn candidates_needed(settings: &Settings, step: usize) -> usize {
    match settings.method {
        Method::Greedy => 1,
        Method::Sample(sampling) => sampling.top_k.unwrap_or(usize::MAX),
        Method::Beam { width, .. } => {
            // One row may have to refill the whole beam besides ending. A beam of one stops when it ends.
            let may_end_and_go_on =
                width > 1 && step >= settings.min_length && step + 1 < settings.max_length;
            width + usize::from(may_end_and_go_on)
        }
    }
}

fn check_answer<E>(
    rows: &[Row<'_>],
    candidates: &[Vec<Candidate>],
    step: usize,
) -> Result<(), SearchError<E>> {
    if candidates.len() != rows.len() {
        return Err(SearchError::Shape { step, rows: rows.len() });
    }
    match candidates.iter().position(|next| next.iter().any(|candidate| !candidate.log_prob.is_finite())) {
        Some(broken) => Err(SearchError::NotFinite { step, prompt: rows[broken].prompt }),
        None => Ok(()),
    }
}
