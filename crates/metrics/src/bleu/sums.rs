//! From counts to BLEU.

/// The counts of one line or of many: the references' length, and then for each order the hypotheses'
/// n-grams and how many of them match.
#[derive(Clone, Copy)]
pub(super) struct Sums<'a>(pub &'a [f64]);

impl Sums<'_> {
    /// From 0 to 100: the brevity penalty times the geometric mean of the precisions.
    pub fn bleu(self) -> f64 {
        if self.orders()[0][1] == 0.0 {
            return 0.0;
        }
        self.penalised_mean(self.precisions())
    }

    /// sacreBLEU's effective order: those with no n-gram are left out, so a short line can score.
    pub fn sentence_bleu(self) -> f64 {
        let orders = self.orders().iter().filter(|&&[ngrams, _]| ngrams > 0.0).count();
        Sums(&self.0[..=2 * orders.max(1)]).bleu()
    }

    /// From 0 to 1. mteval smooths even when nothing matches, and gives an order with no n-gram precision 1.
    pub fn mteval_bleu(self) -> f64 {
        if self.orders()[0][0] == 0.0 {
            return 0.0;
        }
        self.penalised_mean(self.smoothed().map(|precision| precision.unwrap_or(100.0))) / 100.0
    }

    /// As sacreBLEU shows them, which is all 0 if nothing matches.
    pub fn precisions(self) -> impl Iterator<Item = f64> {
        let any_match = self.orders()[0][1] > 0.0;
        self.smoothed().map(move |precision| precision.filter(|_| any_match).unwrap_or(0.0))
    }

    pub fn brevity_penalty(self) -> f64 {
        let (length, reference_length) = (self.orders()[0][0], self.reference_length());
        if length >= reference_length { 1.0 } else { (1.0 - reference_length / length).exp() }
    }

    pub fn reference_length(self) -> f64 {
        self.0[0]
    }

    /// Each order's n-grams and matches.
    pub fn orders(&self) -> &[[f64; 2]] {
        self.0[1..].as_chunks().0
    }

    /// The j-th order with no match counts 1 / 2^j of one, which is mteval's `exp` smoothing. `None` for an
    /// order with no n-gram.
    fn smoothed(self) -> impl Iterator<Item = Option<f64>> {
        let mut credit = 1.0;
        self.0[1..].as_chunks().0.iter().map(move |&[ngrams, matches]| {
            if matches == 0.0 {
                credit /= 2.0;
            }
            (ngrams > 0.0).then(|| 100.0 * if matches == 0.0 { credit } else { matches } / ngrams)
        })
    }

    fn penalised_mean(self, precisions: impl Iterator<Item = f64>) -> f64 {
        let log_sum: f64 = precisions.map(f64::ln).sum();
        self.brevity_penalty() * (log_sum / self.orders().len() as f64).exp()
    }
}
