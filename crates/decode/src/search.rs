//! The one loop behind every method: ask the model, then advance the beams.

use std::collections::HashSet;

use crate::beam::{Beam, Next, Rules};
use crate::limits::effects_after;
use crate::sampling::seed_of_sample;
use crate::step::{Answer, Question, ask};
use crate::{
    Hypothesis, Method, Model, Prompt, SearchError, Settings, SettingsError, SpecialTokens, TokenId,
};

/// Generates replies to a batch of prompts.
///
/// Returns each prompt's hypotheses, best first: at least one, and at most a beam's `n_best` or a sampler's
/// `samples`. They do not depend on the rest of the batch.
///
/// A reply whose every next token is banned or impossible stops there, not [`ended`](Hypothesis::ended).
/// It is returned only if its prompt has no other.
pub fn search<M: Model + ?Sized>(
    model: &mut M,
    settings: &Settings,
    special: SpecialTokens<'_>,
    prompts: &[Prompt<'_>],
) -> Result<Vec<Vec<Hypothesis>>, SearchError<M::Error>> {
    let mut search = Search::new(settings, special, prompts)?;
    while search.step(model)? {}
    Ok(search.finish())
}

/// A [`search`] taken a step at a time, to stream its replies or cancel them.
///
/// ```
/// # use wadai_decode::*;
/// # let counting = |_: &mut (), row: &Row<'_>| {
/// #     Ok::<_, std::convert::Infallible>((0..9).map(|id| f32::from(id == row.tokens.len())).collect())
/// # };
/// # let (mut model, special) = (RowByRow::new(vec![()], counting), SpecialTokens { end: &[], banned: &[] });
/// let (settings, prompts) = (Settings::new(Method::Greedy, 100), [Prompt::default()]);
/// let mut search = Search::new(&settings, special, &prompts)?;
/// let mut shown = Vec::new();
/// while search.step(&mut model)? {
///     shown.extend_from_slice(&search.settled(0)[shown.len()..]);
///     if shown.len() == 3 {
///         search.cancel(0);
///     }
/// }
/// assert_eq!(shown, [0, 1, 2].map(TokenId));
/// assert_eq!(search.finish()[0][0].tokens, shown);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Search<'a> {
    settings: &'a Settings,
    special: SpecialTokens<'a>,
    prompts: &'a [Prompt<'a>],
    /// For each prompt, a beam for each of its groups or samples.
    beams: Vec<Vec<Beam<'a>>>,
    /// Each beam's seed.
    seeds: Vec<Vec<u64>>,
    step: usize,
}

impl<'a> Search<'a> {
    /// A search that has taken no step.
    pub fn new(
        settings: &'a Settings,
        special: SpecialTokens<'a>,
        prompts: &'a [Prompt<'a>],
    ) -> Result<Self, SettingsError> {
        settings.validate()?;
        let (rules, groups) = (Rules::new(settings, special.end), settings.method.as_beam().groups);
        let beams = (0..prompts.len()).map(|prompt| vec![Beam::new(prompt, rules); groups]).collect();
        let seeds = |prompt: &Prompt<'_>| (0..groups).map(|at| seed_of_sample(prompt.seed, at)).collect();
        Ok(Self { settings, special, prompts, beams, seeds: prompts.iter().map(seeds).collect(), step: 0 })
    }

    /// Takes a step and returns `true`, or returns `false` if every prompt is done. An error changes
    /// nothing, so [`finish`](Self::finish) still gives the replies so far.
    pub fn step<M: Model + ?Sized>(&mut self, model: &mut M) -> Result<bool, SearchError<M::Error>> {
        let questions = self.questions();
        if questions.is_empty() {
            return Ok(false);
        }
        let answers = ask(model, questions, self.settings, self.step)?;
        self.advance(&answers);
        self.step += 1;
        Ok(true)
    }

    /// The tokens that every reply to `prompt` will begin with. They only grow: by a token a step for greedy
    /// search or one sample, and for a beam whenever its replies come to agree.
    pub fn settled(&self, prompt: usize) -> &[TokenId] {
        let replies = self.beams.get(prompt).into_iter().flatten().flat_map(Beam::contenders);
        replies.reduce(common_prefix).unwrap_or_default()
    }

    /// Cuts off the replies to `prompt` where they stand. The other prompts go on as they would have.
    pub fn cancel(&mut self, prompt: usize) {
        self.beams.get_mut(prompt).into_iter().flatten().for_each(Beam::cut_off);
    }

    /// Cancels what is unfinished, and returns each prompt's hypotheses as [`search`] does.
    pub fn finish(self) -> Vec<Vec<Hypothesis>> {
        self.beams.into_iter().map(|beams| best_of(beams, self.settings.method)).collect()
    }

    /// A row for each live branch. At the first step a prompt's beams are all alike, and share one.
    fn questions(&self) -> Vec<Question<'_>> {
        let mut questions = Vec::new();
        for (prompt, (beams, seeds)) in self.beams.iter().zip(&self.seeds).enumerate() {
            let sharing = if self.step == 0 { beams.len() } else { 1 };
            for (beam, seeds) in beams.iter().zip(seeds.chunks(sharing)) {
                questions.extend(beam.live().iter().map(|branch| {
                    let effects =
                        effects_after(&branch.tokens, &self.prompts[prompt], self.settings, self.special);
                    Question { prompt, branch, seeds, effects }
                }));
            }
        }
        questions
    }

    fn advance(&mut self, answers: &[Answer]) {
        let (is_shared, is_drawn) = (self.step == 0, matches!(self.settings.method, Method::Sample(_)));
        let mut end_row = 0;
        for beams in &mut self.beams {
            let (shared_row, mut taken) = (end_row, Vec::new());
            for (index, beam) in beams.iter_mut().enumerate() {
                let first_row = if is_shared { shared_row } else { end_row };
                end_row = first_row + beam.live().len();
                let next = |row: usize| {
                    let Answer { candidates, effects } = &answers[row];
                    let own_draw = || candidates.get(index..=index).unwrap_or_default();
                    Next {
                        row,
                        effects,
                        candidates: if is_shared && is_drawn { own_draw() } else { candidates },
                    }
                };
                beam.advance((first_row..end_row).map(next), &mut taken);
            }
        }
    }
}

fn common_prefix<'a>(a: &'a [TokenId], b: &[TokenId]) -> &'a [TokenId] {
    &a[..a.iter().zip(b).take_while(|(a, b)| a == b).count()]
}

/// One list from a prompt's beams. Samples keep their duplicates, which tell how likely a reply is.
fn best_of(beams: Vec<Beam<'_>>, method: Method) -> Vec<Hypothesis> {
    let (finished, dead_ends): (Vec<_>, Vec<_>) = beams.into_iter().map(Beam::into_lists).unzip();
    let lists = if finished.iter().all(Vec::is_empty) { dead_ends } else { finished };
    let mut best: Vec<_> = lists.into_iter().flatten().collect();
    best.sort_by(|a, b| b.score.total_cmp(&a.score));
    if let Method::Beam(beam) = method {
        let mut seen = HashSet::new();
        best.retain(|hypothesis| seen.insert(hypothesis.tokens.clone()));
        best.truncate(beam.n_best);
    }
    best
}
