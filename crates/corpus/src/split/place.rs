//! Giving a split to each set of dialogues that must stay together.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_128;

use super::carve::{self, Knot};
use super::conversations::Conversations;
use super::{Entry, HELD_OUT_ONE_IN, Split, SplitBy, SplitMethod};
use crate::{Dialogue, Document, ReadOptions};

pub(super) struct Plan {
    /// Each dialogue's split, or none if it is dropped.
    pub homes: Vec<Option<Split>>,
    pub method: SplitMethod,
}

/// Dialogues that stay together.
#[derive(Clone, Copy)]
struct Group {
    size: usize,
    /// The least of their fingerprints, which does not hang on their order.
    hash: u128,
    /// The last split that the data puts any of them in.
    given: Option<Split>,
    home: Split,
}

pub(super) fn plan(
    entries: &[Entry],
    conversations: &Conversations,
    options: &ReadOptions,
) -> Result<Plan, String> {
    let (by, replier) = (options.split_by, options.replier());
    let keys: Vec<_> = entries.iter().map(|entry| keys(&entry.dialogue, by, replier.as_deref())).collect();
    let mut sets = conversations.sets.clone();
    let conversation_of = sets.roots();
    sets.join_by_key(
        keys.iter().enumerate().flat_map(|(place, keys)| keys.iter().map(move |key| (place, key))),
    );
    let roots = sets.roots();
    let mut groups = groups(entries, &roots, &conversations.fingerprints);

    let overlaps: Vec<bool> =
        entries.iter().zip(&roots).map(|(entry, root)| entry.given < groups[root].given).collect();
    let keeps_given = entries.iter().all(|entry| entry.given.is_some())
        && (by == SplitBy::Dialogue || !overlaps.contains(&true));
    let method = if keeps_given { complete(&mut groups) } else { hash(&mut groups, by) };
    let mut homes: Vec<_> = (roots.iter().zip(overlaps))
        .map(|(root, overlaps)| (!(keeps_given && overlaps)).then_some(groups[root].home))
        .collect();
    if by == SplitBy::Dialogue {
        return Ok(Plan { homes, method });
    }

    if keys.iter().all(Vec::is_empty) {
        return Err(format!("`--split-by {by}` needs dialogues that have a {by}, and these have none"));
    }
    if let Some((&giant, _)) = groups.iter().find(|(_, group)| !keeps_given && 2 * group.size > entries.len())
    {
        let members = (0..entries.len()).filter(|&place| roots[place] == giant);
        cut_up(members, &conversation_of, &keys, &mut homes);
    }
    if !keeps_given && !homes.contains(&Some(Split::Valid)) {
        return Err(format!(
            "`--split-by {by}` leaves nothing to hold out, because most dialogues have the same {by}: split by dialogue instead, or exempt an agent who is in them all with `--reply-as`"
        ));
    }
    Ok(Plan { homes, method })
}

/// Hashes of whatever must not be in two splits.
fn keys(dialogue: &Dialogue, by: SplitBy, replier: Option<&str>) -> Vec<u128> {
    match by {
        SplitBy::Dialogue => Vec::new(),
        SplitBy::Speaker => (dialogue.speakers.iter())
            .filter(|speaker| Some(speaker.name.as_str()) != replier)
            .map(|speaker| xxh3_128(speaker.name.as_bytes()))
            .collect(),
        SplitBy::Document => {
            dialogue.documents().filter(|document| !document.is_empty()).map(Document::fingerprint).collect()
        }
    }
}

/// Groups by their roots.
type Groups = BTreeMap<usize, Group>;

fn groups(entries: &[Entry], roots: &[usize], fingerprints: &[u128]) -> Groups {
    let mut groups = Groups::new();
    for ((entry, &root), &hash) in entries.iter().zip(roots).zip(fingerprints) {
        let group = groups.entry(root).or_insert(Group { size: 0, hash, given: None, home: Split::Train });
        group.size += 1;
        group.hash = group.hash.min(hash);
        group.given = group.given.max(entry.given);
        group.home = group.given.unwrap_or(Split::Train);
    }
    groups
}

fn hash(groups: &mut Groups, by: SplitBy) -> SplitMethod {
    let mut groups: Vec<_> = groups.values_mut().collect();
    scatter(&mut groups, &[Split::Valid, Split::Test]);
    // Speakers and documents are often too few for the hash to find one for test.
    if by != SplitBy::Dialogue {
        fill(&mut groups, Split::Test);
    }
    SplitMethod::Hashed
}

/// Takes a valid split from train if the data gives none.
fn complete(groups: &mut Groups) -> SplitMethod {
    let has_valid = groups.values().any(|group| group.home == Split::Valid);
    let mut train: Vec<_> = groups.values_mut().filter(|group| group.home == Split::Train).collect();
    if has_valid || train.len() < 2 {
        return SplitMethod::Given;
    }
    scatter(&mut train, &[Split::Valid]);
    SplitMethod::ValidFromTrain
}

/// Sends groups to the `held_out` splits by hash, but never one as large as both are meant to be.
fn scatter(groups: &mut [&mut Group], held_out: &[Split]) {
    let total: usize = groups.iter().map(|group| group.size).sum();
    for group in groups.iter_mut() {
        let is_large = group.size > (2 * total / HELD_OUT_ONE_IN).max(1);
        let lot = held_out.get((group.hash % HELD_OUT_ONE_IN as u128) as usize);
        group.home = lot.copied().filter(|_| !is_large).unwrap_or(Split::Train);
    }
    fill(groups, Split::Train);
    fill(groups, Split::Valid);
}

/// The hash can miss a split of a tiny corpus. It then takes the smallest group of a split that has two, or
/// else of one that matters less.
fn fill(groups: &mut [&mut Group], needy: Split) {
    let count = |split| groups.iter().filter(|group| group.home == split).count();
    if count(needy) > 0 {
        return;
    }
    let spare = Split::ALL.into_iter().find(|&split| count(split) > 1);
    let donor = spare.or_else(|| Split::ALL.into_iter().rfind(|&split| split > needy && count(split) > 0));
    let offered = groups.iter_mut().filter(|group| Some(group.home) == donor);
    if let Some(group) = offered.min_by_key(|group| (group.size, group.hash)) {
        group.home = needy;
    }
}

/// Holds out some of a group that is most of the corpus, dropping the conversations along the cut.
fn cut_up(
    members: impl Iterator<Item = usize>,
    conversation_of: &[usize],
    keys: &[Vec<u128>],
    homes: &mut [Option<Split>],
) {
    let mut conversations = BTreeMap::<usize, Vec<usize>>::new();
    members.for_each(|place| conversations.entry(conversation_of[place]).or_default().push(place));
    let knots: Vec<_> = (conversations.values())
        .map(|places| Knot::new(places.len(), places.iter().flat_map(|&place| keys[place].iter().copied())))
        .collect();
    for (places, home) in conversations.values().zip(carve::homes(&knots)) {
        places.iter().for_each(|&place| homes[place] = home);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn homes(hashes: &[u128]) -> Vec<Split> {
        let group = |&hash| Group { size: 1, hash, given: None, home: Split::Train };
        let mut groups: Groups = hashes.iter().map(group).enumerate().collect();
        hash(&mut groups, SplitBy::Dialogue);
        let mut homes: Vec<_> = groups.values().map(|group| group.home).collect();
        homes.sort();
        homes
    }

    #[test]
    fn train_then_valid_is_filled_wherever_the_hash_put_the_dialogues() {
        for first in 0..3 {
            assert_eq!(homes(&[first]), [Split::Train]);
            for second in 20..23 {
                assert_eq!(homes(&[first, second]), [Split::Train, Split::Valid], "{first}, {second}");
            }
        }
    }
}
