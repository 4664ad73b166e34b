//! How often each n-gram of an output occurs, and what is left when some dialogues are taken away.

use std::mem;

use crate::ngrams::{Lines, Ngrams, present};

/// All that dist-n and entropy-n depend on, at the indices below.
pub(crate) type Totals = [f64; 4];

pub(crate) const DISTINCT: usize = 0;
pub(crate) const NGRAMS: usize = 1;
pub(crate) const TOKENS: usize = 2;
/// The sum of c ln c over the n-grams' counts c.
pub(crate) const CONCENTRATION: usize = 3;

/// The n-grams of one order, line by line.
pub(crate) struct Frequencies {
    pub ngrams: Ngrams,
    lines: Lines,
    totals: Totals,
}

impl Frequencies {
    pub fn new(ngrams: Ngrams, lines: Lines) -> Self {
        let mut totals = Totals::default();
        totals[DISTINCT] = ngrams.counts.len() as f64;
        totals[TOKENS] = (ngrams.ids.len() - lines.len()) as f64;
        for &count in &ngrams.counts {
            totals[NGRAMS] += f64::from(count);
            totals[CONCENTRATION] += concentration(count);
        }
        Self { ngrams, lines, totals }
    }

    pub fn totals(&self) -> Totals {
        self.totals
    }

    pub fn counts(&self) -> &[u32] {
        &self.ngrams.counts
    }

    pub fn lines(&self) -> usize {
        self.lines.len()
    }

    pub fn by_group(&self, group_of_line: &[usize], groups: usize) -> Parts {
        let mut lines = Vec::from_iter(0..self.lines());
        lines.sort_by_key(|&line| group_of_line[line]);
        let (mut parts, mut scratch) = (Vec::with_capacity(groups), vec![0; self.counts().len()]);
        for lines in lines.chunk_by(|&one, &other| group_of_line[one] == group_of_line[other]) {
            parts.push(self.part(lines, &mut scratch));
        }
        let most = self.counts().iter().copied().max().unwrap_or(0);
        Parts { parts, totals: self.totals, concentrations: (0..=most).map(concentration).collect() }
    }

    /// `in_part` is all zeros before and after.
    fn part(&self, lines: &[usize], in_part: &mut [u32]) -> Part {
        let ngrams = || lines.iter().flat_map(|&line| present(&self.ngrams.ids[self.lines.get(line)]));
        let mut part = Part::default();
        part.own[TOKENS] = lines.iter().map(|&line| self.lines.get(line).len()).sum::<usize>() as f64;
        ngrams().for_each(|ngram| in_part[ngram] += 1);
        for ngram in ngrams() {
            part.own[NGRAMS] += 1.0;
            match mem::take(&mut in_part[ngram]) {
                0 => {}
                count if count < self.counts()[ngram] => part.shared.push((ngram as u32, count)),
                count => {
                    part.own[DISTINCT] += 1.0;
                    part.own[CONCENTRATION] += concentration(count);
                }
            }
        }
        part
    }
}

fn concentration(count: u32) -> f64 {
    if count < 2 { 0.0 } else { f64::from(count) * f64::from(count).ln() }
}

/// What one group of lines gives to the totals.
#[derive(Default)]
struct Part {
    /// What goes with it whichever others go. Most long n-grams are in one group only, and so are here.
    own: Totals,
    /// Its count of each n-gram that other groups have too.
    shared: Vec<(u32, u32)>,
}

/// An output, group by group.
pub(crate) struct Parts {
    parts: Vec<Part>,
    totals: Totals,
    /// c ln c for every count that can occur.
    concentrations: Vec<f64>,
}

impl Parts {
    /// The totals of all but `groups`. `counts` are those of the whole output, before and after.
    pub fn without(&self, groups: &[usize], counts: &mut [u32]) -> Totals {
        let parts = || groups.iter().map(|&group| &self.parts[group]);
        let shared = || parts().flat_map(|part| &part.shared);
        let (mut gone, mut change) = (0_u32, 0.0);
        shared().for_each(|&(ngram, count)| {
            let before = counts[ngram as usize];
            counts[ngram as usize] = before - count;
            gone += u32::from(before == count);
            change += self.concentrations[(before - count) as usize] - self.concentrations[before as usize];
        });
        shared().for_each(|&(ngram, count)| counts[ngram as usize] += count);

        let mut totals = self.totals;
        parts().for_each(|part| totals.iter_mut().zip(part.own).for_each(|(total, own)| *total -= own));
        totals[DISTINCT] -= f64::from(gone);
        totals[CONCENTRATION] += change;
        totals
    }
}
