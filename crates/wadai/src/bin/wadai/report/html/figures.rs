//! What is plotted: variety against fluency, the sweeps and the learning curves.

use std::collections::HashSet;

use maud::{Markup, PreEscaped, html};
use serde_json::Value;
use wadai::Measure::{self, RelativeDist2, ReplyPerplexity};
use wadai::compare::{Comparison, Kind, Row, SweepRows, Trial};
use wadai::metrics::Estimate;
use wadai::models::Epoch;

use super::plot::{Plot, Point, Series};
use crate::report::REFERENCES;
use crate::report::contents::{SWEPT, row, sweep_points};
use crate::report::table::{Cell, one_line};

/// How many the style sheet has. More rows than colours are told apart by their dashes.
const COLOURS: usize = 9;
const DASHES: usize = 3;
/// No perplexity of any interest is past this power of two.
const MOST_DOUBLINGS: f64 = 24.;

/// Each plot that is worth a file of its own, and that file's name.
pub fn svg_files(comparison: &Comparison) -> Vec<(String, String)> {
    let swept = (1..).zip(&comparison.sweeps).flat_map(|(number, sweep)| {
        let plot = move |&measure: &Measure| {
            (format!("sweep{number}-{}.svg", measure.key()), sweep_plot(comparison, sweep, measure))
        };
        SWEPT.iter().map(plot)
    });
    let plots = [("variety.svg".into(), variety_plot(comparison))].into_iter().chain(swept);
    plots.filter_map(|(name, plot)| Some((name, plot.file()?))).collect()
}

pub fn variety(comparison: &Comparison) -> Markup {
    let plot = variety_plot(comparison).render();
    html! {
        @if !plot.0.is_empty() {
            h2 { "Variety against fluency" }
            p.note {
                "Any model can be made more varied by making it less fluent, so the aim is the point of the "
                "references. Each sweep is a curve. Point at a dot for its row."
            }
            div.curves { div.plots { (plot) } }
        }
    }
}

/// A curve for each sweep, and a dot for each other system and for people.
fn variety_plot(comparison: &Comparison) -> Plot {
    // The x axis has a place for each power of two.
    let doublings = |row: &Row| Some(row.measures.get(ReplyPerplexity)?.value.log2());
    let is_swept = |row: &Row| comparison.sweeps.iter().any(|sweep| sweep.rows.contains(&row.name));
    let is_dot = |row: &&Row| row.name == REFERENCES || row.kind != Kind::Yardstick && !is_swept(row);
    let curves = comparison.sweeps.iter().map(|sweep| {
        let name = format!("{}, sweeping {}", sweep.of, sweep.setting.rsplit('.').next().unwrap_or_default());
        (name, Vec::from_iter(sweep_points(comparison, sweep).into_iter().map(|(_, row)| row)))
    });
    let dots = comparison.rows.iter().filter(is_dot).map(|row| (row.name.clone(), vec![row]));
    let lines = Vec::from_iter(curves.chain(dots));

    let all =
        || lines.iter().flat_map(|(_, rows)| rows).filter_map(|row| doublings(row)).filter(|x| x.is_finite());
    let (first, last) = (all().fold(MOST_DOUBLINGS, f64::min).floor(), all().fold(0., f64::max).ceil());
    let point = |row: &&Row| {
        let estimate = Estimate { interval: None, ..row.measures.get(RelativeDist2)? };
        Some(Point { place: doublings(row)? - first, estimate, is_large: true, tip: one_line(&row.name) })
    };
    let series = |(number, (name, rows)): (usize, &(String, Vec<&Row>))| Series {
        class: format!("colour{}", number % COLOURS),
        points: rows.iter().filter_map(point).collect(),
        is_joined: true,
        name: Some(one_line(name)),
    };
    Plot {
        title: RelativeDist2.label().into(),
        size: (380., 260.),
        places: (first as i32..=last.min(MOST_DOUBLINGS) as i32)
            .map(|x| Some(2f64.powi(x).to_string()))
            .collect(),
        across: ReplyPerplexity.label().into(),
        series: lines.iter().enumerate().map(series).collect(),
        level: None,
    }
}

/// A plot for each measure, against the setting's values.
pub fn sweep(comparison: &Comparison, sweep: &SweepRows) -> Markup {
    html! {
        p.note {
            "Each measure against " code { (one_line(&sweep.setting)) }
            ", whose values are evenly spaced along the axis. Bars are 95% intervals, and a dashed line "
            "is the level of the references."
        }
        div.plots { @for &measure in SWEPT { (sweep_plot(comparison, sweep, measure).render()) } }
    }
}

fn sweep_plot(comparison: &Comparison, sweep: &SweepRows, measure: Measure) -> Plot {
    let rows = sweep_points(comparison, sweep);
    let points = rows.iter().enumerate().filter_map(|(place, (label, row))| {
        let estimate = row.measures.get(measure)?;
        let tip = format!("{label}: {}", Cell::estimate(estimate, measure.decimals()).inline());
        Some(Point { place: place as f64, estimate, is_large: true, tip })
    });
    // A line between words would suggest values that lie between them.
    let is_joined = sweep.values.iter().all(Value::is_number);
    let level = row(comparison, REFERENCES).and_then(|row| row.measures.get(measure));
    Plot {
        title: measure.label().into(),
        size: (220., 120.),
        places: rows.iter().map(|(label, _)| Some(label.clone())).collect(),
        across: one_line(&sweep.setting),
        series: vec![Series { class: "colour0".into(), points: points.collect(), is_joined, name: None }],
        level: level.map(|level| level.value),
    }
}

/// A row, and those of its runs that no row above it shares.
struct Learner<'a> {
    name: String,
    class: String,
    trials: Vec<&'a Trial>,
}

fn learners(comparison: &Comparison) -> Vec<Learner<'_>> {
    let (mut learners, mut runs) = (Vec::new(), HashSet::new());
    for row in &comparison.rows {
        let is_new = |trial: &&Trial| !trial.history.epochs.is_empty() && runs.insert(trial.run.clone());
        let (trials, number) = (Vec::from_iter(row.trials.iter().filter(is_new)), learners.len());
        let class = format!("row{number} colour{} dash{}", number % COLOURS, number / COLOURS % DASHES);
        learners.extend((!trials.is_empty()).then(|| Learner { name: one_line(&row.name), class, trials }));
    }
    learners
}

pub fn learning_curves(comparison: &Comparison) -> Markup {
    let learners = learners(comparison);
    // Picks a row's lines out of both plots while it is pointed at.
    let highlight = |number| {
        format!(".curves:has(.row{number}:is(:hover,:focus)) .series:not(.row{number}){{opacity:.12}}")
    };
    html! {
        @if !learners.is_empty() {
            h2 { "Learning curves" }
            p.note {
                "A line for each run, by epoch, with a large dot at the epoch kept. Models differ in the "
                "terms of their loss, so compare them by perplexity. Point at a name to pick out its lines."
            }
            style { (PreEscaped(String::from_iter((0..learners.len()).map(highlight)))) }
            div.curves {
                div.plots {
                    (curves("Training loss", &learners, |epoch| Some(epoch.loss)))
                    (curves("Validation perplexity", &learners, |epoch| epoch.perplexity))
                }
                ul.legend { @for Learner { name, class, .. } in &learners {
                    li class={ "series " (class) } tabindex="0" {
                        svg viewBox="0 0 28 8" aria-hidden="true" { polyline points="0,4 28,4" {} }
                        (name)
                    }
                } }
            }
        }
    }
}

fn curves(title: &str, learners: &[Learner], value: fn(&Epoch) -> Option<f64>) -> Markup {
    let curve = |learner: &Learner, Trial { seed, history, .. }: &Trial| {
        let points = history.epochs.iter().enumerate().filter_map(|(place, epoch)| {
            Some(Point {
                place: place as f64,
                estimate: Estimate { value: value(epoch)?, interval: None },
                is_large: history.kept.is_some_and(|kept| kept.number == epoch.number),
                tip: format!("{}, seed {}, {epoch}", learner.name, seed.0),
            })
        });
        Series { class: learner.class.clone(), points: points.collect(), is_joined: true, name: None }
    };
    let trials =
        || learners.iter().flat_map(|learner| learner.trials.iter().map(move |trial| (learner, trial)));
    let epochs = trials().map(|(_, trial)| trial.history.epochs.len()).max().unwrap_or(0);
    let stride = epochs.div_ceil(12);
    let plot = Plot {
        title: title.into(),
        size: (380., 230.),
        places: (1..=epochs).map(|epoch| epoch.is_multiple_of(stride).then(|| epoch.to_string())).collect(),
        across: "Epoch".into(),
        series: trials().map(|(learner, trial)| curve(learner, trial)).collect(),
        level: None,
    };
    plot.render()
}
