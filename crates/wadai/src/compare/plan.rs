//! What is to be compared, as a settings file or options say it.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Deserialize;
use serde_json::Value;
use wadai_corpus::{ReadOptions, Split};
use wadai_models::Seed;

use crate::{DecodingChoices, Error, Measure, ModelName, Overrides, Result, Settings};

/// What a name ends in to ask for a model with MMI.
const WITH_MMI: &str = "+mmi";

/// The systems of a comparison, and what they are scored on: the `[compare]` table of a settings file.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Plan {
    /// The settings that all systems share, as far as their models have them: the rest of the file.
    #[serde(skip)]
    pub shared: Overrides,
    /// The models to train. By default the shared `model`, or else every one that needs no download.
    pub systems: Option<Vec<System>>,
    /// Replies that were made elsewhere.
    pub external: Vec<External>,
    /// Settings to vary.
    pub sweeps: Vec<Sweep>,
    /// Claims to test.
    pub claims: Vec<Claim>,
    /// The row that the others are measured from. By default the first.
    pub baseline: Option<String>,
    /// Every model is trained once from each. By default the shared `seed`.
    pub seeds: Vec<Seed>,
    /// The split to score. By default the test split.
    pub split: Option<Split>,
    /// Scores only this many of its dialogues, evenly spaced.
    pub dialogues: Option<usize>,
    /// Scores only this many of their replies, evenly spaced.
    pub examples: Option<usize>,
    /// The decoding that all systems share, as far as their methods have each choice.
    pub decoding: DecodingChoices,
}

/// A model, with the settings that set it apart.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct System {
    /// The name of its row.
    pub name: String,
    /// Keys of the settings, `model` among them, and of `decoding`. They outrank the shared ones.
    #[serde(flatten)]
    pub keys: Overrides,
}

/// A file of another system's replies, a line for each example.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct External {
    /// The name of its row.
    pub name: String,
    /// The file.
    pub replies: PathBuf,
}

/// A row for each value of one setting.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sweep {
    /// The system to vary. By default the baseline, or else the first that has a use for the setting.
    pub of: Option<String>,
    /// A dotted key, such as `topics.neighbours` or `decoding.method`.
    pub setting: String,
    /// Its values.
    pub values: Vec<Value>,
    /// The file that relative paths among them start from.
    #[serde(skip)]
    pub(super) file: PathBuf,
}

/// That one row is above another in some measure.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    /// The claim in words.
    pub claim: String,
    /// The measure.
    pub measure: Measure,
    /// The row that should be higher.
    pub higher: String,
    /// The row that should be lower.
    pub lower: String,
}

impl Plan {
    /// Reads the same TOML file as [`Settings::read`], with its `[compare]` table if it has one.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (shared, plan) = Overrides::read::<Self>(path)?;
        let mut plan = Self { shared, ..plan.unwrap_or_default() };
        for System { keys, .. } in plan.systems.iter_mut().flatten() {
            *keys = std::mem::take(keys).beside(path);
        }
        plan.external
            .iter_mut()
            .for_each(|other| other.replies = path.with_file_name("").join(&other.replies));
        plan.sweeps.iter_mut().for_each(|sweep| sweep.file = path.to_owned());
        Ok(plan)
    }

    /// Keeps the systems with these `names`, in this order, and the sweeps and claims that need no other. A name
    /// that the plan lacks is that of a model, with `+mmi` after it for MMI.
    pub fn select(&mut self, names: &[impl AsRef<str>]) -> Result<()> {
        let all = self.systems.take().unwrap_or_default();
        let named =
            |name: &str| all.iter().find(|system| system.name.eq_ignore_ascii_case(name.trim())).cloned();
        let chosen = names.iter().map(|name| named(name.as_ref()).map_or_else(|| name.as_ref().parse(), Ok));
        let chosen: Vec<System> = chosen.collect::<Result<_>>()?;

        let dropped = Vec::from_iter(all.iter().filter(|system| !chosen.contains(system)));
        let needs_dropped = |row: &str| {
            let sweeps =
                |system: &str| self.sweeps.iter().any(|sweep| sweep.rows_of(system).any(|name| name == row));
            dropped.iter().any(|system| row == system.name || sweeps(&system.name))
        };
        let baseline = self.baseline.as_ref().or(all.first().map(|system| &system.name));
        self.claims.retain(|claim| !needs_dropped(&claim.higher) && !needs_dropped(&claim.lower));
        let sweeps = self
            .sweeps
            .iter()
            .map(|sweep| Sweep { of: sweep.of.clone().or(baseline.cloned()), ..sweep.clone() });
        let sweeps = sweeps.filter(|sweep| !sweep.of.as_deref().is_some_and(needs_dropped)).collect();
        self.baseline = self.baseline.clone().filter(|name| !needs_dropped(name));
        (self.sweeps, self.systems) = (sweeps, Some(chosen));
        Ok(())
    }

    /// How the data is to be read.
    pub fn data(&self) -> Result<ReadOptions> {
        Ok(self.shared.over(&Settings::default())?.data)
    }

    pub(super) fn systems_or_default(&self) -> Result<Vec<System>> {
        let models = match &self.systems {
            Some(systems) => return Ok(systems.clone()),
            None if self.shared.has("model") => vec![self.shared.over(&Settings::default())?.model],
            None => ModelName::ALL
                .into_iter()
                .filter(|model| !matches!(model, ModelName::Pretrained | ModelName::Reverse))
                .collect(),
        };
        models.into_iter().map(|model| model.as_str().parse()).collect()
    }
}

/// A model's name, with `+mmi` after it for MMI.
impl FromStr for System {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let name = name.trim().to_lowercase();
        let (model, method) =
            name.strip_suffix(WITH_MMI).map_or((&*name, None), |model| (model, Some("mmi")));
        let keys = Overrides::default()
            .with("model", model.parse::<ModelName>()?)?
            .with("decoding.method", method)?;
        Ok(Self { name, keys })
    }
}

impl Sweep {
    /// A sweep of the baseline, or `of` another system.
    pub fn new(of: Option<String>, setting: impl Into<String>, values: Vec<Value>) -> Self {
        Self { of, setting: setting.into(), values, file: PathBuf::new() }
    }

    /// The name of each value's row, such as `topic-drifter (neighbours = 3)`.
    pub(super) fn rows_of(&self, system: &str) -> impl Iterator<Item = String> {
        let key = self.setting.rsplit('.').next().unwrap_or_default();
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        self.values.iter().map(move |value| format!("{system} ({key} = {})", text(value)))
    }
}
