//! Which queries attend to which keys.

use std::ops::Range;
use std::sync::Arc;

use candle_core::{Result, bail};

use crate::Segments;

/// Pairs groups of queries with segments of keys. Each query takes a softmax over each segment of
/// its group, and gets a weighted sum from each. Cheap to clone.
///
/// A group is typically one example: its reply's steps are the queries and its facts the segments.
#[derive(Clone, Debug)]
pub struct AttentionPlan {
    pub(super) keys: Segments,
    pub(super) groups: Arc<[Group]>,
    #[cfg(feature = "cuda")]
    pub(super) on_gpu: crate::cuda::Uploaded<3>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Group {
    pub queries: Range<usize>,
    pub segments: Range<usize>,
    pub keys: Range<usize>,
    pub weights: Range<usize>,
    pub sums: Range<usize>,
}

/// One query's attention over one segment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// The query's row.
    pub query: usize,
    /// The keys' rows.
    pub keys: Range<usize>,
    /// Where the keys' weights are.
    pub weights: Range<usize>,
    /// The row of the weighted sum.
    pub sum: usize,
}

impl AttentionPlan {
    /// Each group is a number of queries, which follow those of the group before, and a range of
    /// the segments of `keys`. The ranges ascend and do not overlap, but may leave segments out.
    pub fn new(keys: Segments, groups: impl IntoIterator<Item = (usize, Range<usize>)>) -> Result<Self> {
        let mut last = Group::default();
        let place = |(queries, segments): (usize, Range<usize>)| {
            if !(last.segments.end <= segments.start
                && segments.start <= segments.end
                && segments.end <= keys.count())
            {
                bail!(
                    "attention: segments {segments:?} do not follow {:?} among {}",
                    last.segments,
                    keys.count()
                );
            }
            let after = |before: &Range<usize>, len: usize| before.end..before.end + len;
            let keys = keys.rows_of(segments.clone());
            last = Group {
                queries: after(&last.queries, queries),
                weights: after(&last.weights, queries * keys.len()),
                sums: after(&last.sums, queries * segments.len()),
                segments,
                keys,
            };
            Ok(last.clone())
        };
        Ok(Self {
            groups: groups.into_iter().map(place).collect::<Result<_>>()?,
            keys,
            #[cfg(feature = "cuda")]
            on_gpu: Default::default(),
        })
    }

    /// Every query's attention over every segment of its group, by query and then by segment.
    pub fn spans(&self) -> impl Iterator<Item = Span> {
        self.groups.iter().flat_map(|group| {
            self.spans_within(group).map(|span| {
                let shift = |range: Range<usize>, by: usize| range.start + by..range.end + by;
                Span {
                    query: group.queries.start + span.query,
                    keys: shift(span.keys, group.keys.start),
                    weights: shift(span.weights, group.weights.start),
                    sum: group.sums.start + span.sum,
                }
            })
        })
    }

    /// A group's spans, counted from the group's own first query, key, weight and sum.
    pub(super) fn spans_within(&self, group: &Group) -> impl Iterator<Item = Span> {
        (0..group.sums.len()).map(|sum| {
            let (query, segment) = (sum / group.segments.len(), sum % group.segments.len());
            let keys = self.keys.rows(group.segments.start + segment);
            let keys = keys.start - group.keys.start..keys.end - group.keys.start;
            let first_weight = query * group.keys.len() + keys.start;
            Span { query, weights: first_weight..first_weight + keys.len(), keys, sum }
        })
    }

    /// The keys that each query in turn attends to.
    pub(crate) fn keys_of_each_query(&self) -> impl Iterator<Item = Range<usize>> {
        self.groups.iter().flat_map(|group| group.queries.clone().map(|_| group.keys.clone()))
    }

    pub(crate) fn key_count(&self) -> usize {
        self.keys.total()
    }

    pub(crate) fn query_count(&self) -> usize {
        self.groups.last().map_or(0, |group| group.queries.end)
    }

    pub(crate) fn weight_count(&self) -> usize {
        self.groups.last().map_or(0, |group| group.weights.end)
    }

    pub(crate) fn span_count(&self) -> usize {
        self.groups.last().map_or(0, |group| group.sums.end)
    }
}
