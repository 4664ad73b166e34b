//! Train, valid and test, with no dialogue in two of them.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Dialogue, Error};

/// One dialogue in this many is hashed into valid, and as many into test.
const HELD_OUT_ONE_IN: u128 = 20;

/// A part of a corpus. A dialogue given in two parts stays in the later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Split {
    /// What a model learns from.
    Train,
    /// What chooses the best epoch.
    Valid,
    /// What gives the final score.
    Test,
}

impl Split {
    /// Every split, in order.
    pub const ALL: [Self; 3] = [Self::Train, Self::Valid, Self::Test];
}

impl fmt::Display for Split {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Train => "train",
            Self::Valid => "valid",
            Self::Test => "test",
        })
    }
}

impl FromStr for Split {
    type Err = Error;

    /// Accepts the usual synonyms, such as `dev`, in any letter case.
    fn from_str(name: &str) -> Result<Self, Error> {
        match name.to_ascii_lowercase().as_str() {
            "train" | "training" => Ok(Self::Train),
            "valid" | "validation" | "val" | "dev" => Ok(Self::Valid),
            "test" | "testing" => Ok(Self::Test),
            _ => Err(Error::UnknownSplit(name.to_owned())),
        }
    }
}

/// Where the splits came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SplitMethod {
    /// The data gave them.
    #[default]
    Given,
    /// The data gave no valid split, so a hash of their text moved some training dialogues there.
    ValidFromTrain,
    /// The data gave none, so a hash of its text placed each dialogue.
    Hashed,
}

/// How many dialogues each split has, and what keeping them apart cost.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SplitReport {
    /// Where the splits came from.
    pub method: SplitMethod,
    /// Dialogues in train.
    pub train: usize,
    /// Dialogues in valid.
    pub valid: usize,
    /// Dialogues in test.
    pub test: usize,
    /// Dialogues dropped from train because valid or test has them too.
    pub dropped_from_train: usize,
    /// Dialogues dropped from valid because test has them too.
    pub dropped_from_valid: usize,
    /// Dialogues that repeat another of their own split. They are kept.
    pub repeated: usize,
}

/// The one split that each distinct dialogue belongs to, by fingerprint.
type Homes = BTreeMap<u128, Split>;

/// Orders dialogues as train, valid, test, given the split that the data put each in, if any.
pub(crate) fn separate(dialogues: Vec<(Option<Split>, Dialogue)>) -> (Vec<Dialogue>, SplitReport) {
    let keys: Vec<_> =
        dialogues.par_iter().map(|(given, dialogue)| (*given, dialogue.fingerprint())).collect();
    let given_homes = given_homes(&keys);
    let (homes, method) = complete(&given_homes, &keys);

    let mut report = SplitReport { method, ..SplitReport::default() };
    let mut splits: [Vec<Dialogue>; 3] = Default::default();
    for ((given, dialogue), (_, fingerprint)) in dialogues.into_iter().zip(&keys) {
        match given.filter(|given| *given < given_homes[fingerprint]) {
            Some(Split::Train) => report.dropped_from_train += 1,
            Some(_) => report.dropped_from_valid += 1,
            None => splits[homes[fingerprint] as usize].push(dialogue),
        }
    }
    [report.train, report.valid, report.test] = splits.each_ref().map(Vec::len);
    report.repeated = report.train + report.valid + report.test - homes.len();
    (splits.into_iter().flatten().collect(), report)
}

/// The last split that the data puts each dialogue in.
fn given_homes(keys: &[(Option<Split>, u128)]) -> Homes {
    let mut homes = Homes::new();
    for &(given, fingerprint) in keys {
        let Some(given) = given else { continue };
        homes.entry(fingerprint).and_modify(|home| *home = given.max(*home)).or_insert(given);
    }
    homes
}

/// Makes by hash the splits that the data does not give.
fn complete(given: &Homes, keys: &[(Option<Split>, u128)]) -> (Homes, SplitMethod) {
    if given.is_empty() {
        let mut homes: Homes =
            keys.iter().map(|&(_, fingerprint)| (fingerprint, hashed(fingerprint))).collect();
        fill_train_and_valid(&mut homes);
        return (homes, SplitMethod::Hashed);
    }
    let mut homes = given.clone();
    if size(given, Split::Valid) > 0 || size(given, Split::Train) < 2 {
        return (homes, SplitMethod::Given);
    }
    let mut carved: Homes = members(given, Split::Train)
        .map(|fingerprint| match hashed(fingerprint) {
            Split::Valid => (fingerprint, Split::Valid),
            Split::Train | Split::Test => (fingerprint, Split::Train),
        })
        .collect();
    fill_train_and_valid(&mut carved);
    homes.extend(carved);
    (homes, SplitMethod::ValidFromTrain)
}

fn hashed(fingerprint: u128) -> Split {
    match fingerprint % HELD_OUT_ONE_IN {
        0 => Split::Valid,
        1 => Split::Test,
        _ => Split::Train,
    }
}

/// The hash can miss a split of a tiny corpus. Train, then valid, takes a dialogue from a split that has
/// two, or else from one that matters less.
fn fill_train_and_valid(homes: &mut Homes) {
    for needy in [Split::Train, Split::Valid] {
        if size(homes, needy) > 0 {
            continue;
        }
        let spare = Split::ALL.into_iter().find_map(|donor| members(homes, donor).nth(1));
        let lesser = || homes.iter().find_map(|(&fingerprint, &home)| (home > needy).then_some(fingerprint));
        if let Some(fingerprint) = spare.or_else(lesser) {
            homes.insert(fingerprint, needy);
        }
    }
}

fn members(homes: &Homes, split: Split) -> impl Iterator<Item = u128> {
    homes.iter().filter(move |(_, home)| **home == split).map(|(fingerprint, _)| *fingerprint)
}

fn size(homes: &Homes, split: Split) -> usize {
    members(homes, split).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_dialogues_fill_train_and_valid_wherever_the_hash_put_them() {
        for first in Split::ALL {
            for second in Split::ALL {
                let mut homes = Homes::from([(1, first), (2, second)]);
                fill_train_and_valid(&mut homes);
                assert_eq!(Split::ALL.map(|split| size(&homes, split)), [1, 1, 0], "{first}, {second}");
            }
        }
    }

    #[test]
    fn a_lone_dialogue_is_for_training() {
        for split in Split::ALL {
            let mut homes = Homes::from([(1, split)]);
            fill_train_and_valid(&mut homes);
            assert_eq!(homes[&1], Split::Train);
        }
    }

    #[test]
    fn names_read_back() {
        for split in Split::ALL {
            assert_eq!(split.to_string().parse::<Split>().unwrap(), split);
        }
        assert!("holdout".parse::<Split>().unwrap_err().to_string().contains("train, valid and test"));
    }
}
