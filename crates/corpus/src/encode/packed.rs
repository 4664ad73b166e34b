//! Many short lists in one allocation.

use std::iter;
use std::ops::Index;

pub(super) struct Packed<T> {
    /// List `i` is `items[bounds[i]..bounds[i + 1]]`.
    bounds: Box<[usize]>,
    items: Box<[T]>,
}

impl<T: Clone> Packed<T> {
    pub fn new<'a>(lists: impl Iterator<Item = &'a [T]>) -> Self
    where
        T: 'a,
    {
        let lists: Vec<_> = lists.collect();
        let mut end = 0;
        let ends = lists.iter().map(|list| {
            end += list.len();
            end
        });
        Self { bounds: iter::once(0).chain(ends).collect(), items: lists.concat().into() }
    }
}

impl<T> Index<usize> for Packed<T> {
    type Output = [T];

    fn index(&self, list: usize) -> &[T] {
        &self.items[self.bounds[list]..self.bounds[list + 1]]
    }
}
