//! A small plot as SVG, in a page or in a file of its own. Its colours follow light and dark.

use maud::{Markup, PreEscaped, html};
use unicode_width::UnicodeWidthStr;
use wadai::metrics::Estimate;

pub const STYLE: &str = include_str!("plot.css");

/// The width of a narrow character of a label.
const LETTER: f64 = 6.2;
const LONGEST_LABEL: usize = 18;
const TOP: f64 = 8.;
/// The height of a line of text.
const LINE: f64 = 18.;

pub struct Plot {
    pub title: String,
    /// Of the area within the axes.
    pub size: (f64, f64),
    /// What each of the evenly spaced places along the x axis is called, if it is labelled.
    pub places: Vec<Option<String>>,
    /// What the x axis measures.
    pub across: String,
    pub series: Vec<Series>,
    /// A value to draw a dashed line across at.
    pub level: Option<f64>,
}

pub struct Series {
    /// Its classes in the style sheet.
    pub class: String,
    pub points: Vec<Point>,
    pub is_joined: bool,
    /// For the legend.
    pub name: Option<String>,
}

pub struct Point {
    /// From 0, and perhaps between two.
    pub place: f64,
    pub estimate: Estimate,
    pub is_large: bool,
    /// What pointing at it shows.
    pub tip: String,
}

impl Point {
    fn is_finite(&self) -> bool {
        self.estimate.value.is_finite() && self.place.is_finite()
    }

    fn interval(&self) -> Option<[f64; 2]> {
        self.estimate.interval.filter(|bounds| bounds.iter().all(|bound| bound.is_finite()))
    }
}

/// A y axis that runs from one round number to another.
struct Axis {
    ticks: Vec<f64>,
    step: f64,
}

impl Axis {
    fn covering(values: &[f64]) -> Self {
        let low = values.iter().copied().fold(f64::INFINITY, f64::min);
        let high = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let span = (high - low).max(0.01 * high.abs()).max(1e-4);
        let power = 10f64.powf((span / 4.).log10().floor());
        let step = power * [1., 2., 5.].into_iter().find(|size| 4. * size * power >= span).unwrap_or(10.);
        let first = (low / step).floor();
        let steps = ((high / step).ceil() - first).clamp(1., 6.) as u8;
        Self { ticks: (0..=steps).map(|tick| (first + f64::from(tick)) * step).collect(), step }
    }

    /// From 0 at the top to 1 at the bottom.
    fn depth(&self, value: f64) -> f64 {
        1. - (value - self.ticks[0]) / (self.step * (self.ticks.len() - 1) as f64)
    }

    fn label(&self, tick: f64) -> String {
        let decimals = (-self.step.log10() - 1e-9).ceil().max(0.) as usize;
        let label = if tick.abs() < 1e7 { format!("{tick:.decimals$}") } else { format!("{tick:.1e}") };
        label.replace('-', "−")
    }
}

impl Plot {
    /// For a page. Nothing, if it has no point to show.
    pub fn render(&self) -> Markup {
        html! {
            @if let Some(frame) = self.frame() {
                figure {
                    figcaption { (self.title) }
                    svg viewBox=(view_box(frame.bounds())) role="img" aria-label=(self.title) { (frame.contents()) }
                }
            }
        }
    }

    /// As a file, with its style and title inside.
    pub fn file(&self) -> Option<String> {
        let frame = self.frame()?;
        let [left, top, width, height] = frame.bounds();
        let [left, top, width, height] = [left, top - LINE, width, height + LINE].map(f64::round);
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" viewBox=(view_box([left, top, width, height]))
                width=(1.5 * width) font-family="sans-serif" {
                style { (PreEscaped(STYLE)) }
                rect x=(left) y=(top) width=(width) height=(height) style="fill: var(--page)" {}
                text y=(-TOP - 4.) font-weight="bold" { (self.title) }
                (frame.contents())
            }
        };
        Some(svg.into_string() + "\n")
    }

    fn frame(&self) -> Option<Frame<'_>> {
        let points = self.series.iter().flat_map(|series| &series.points).filter(|point| point.is_finite());
        let heights = |point: &Point| point.interval().into_iter().flatten().chain([point.estimate.value]);
        let values = Vec::from_iter(points.flat_map(heights));
        let level = self.level.filter(|level| level.is_finite());
        let axis = || Axis::covering(&[&values[..], level.as_slice()].concat());
        (!values.is_empty()).then(|| Frame { plot: self, axis: axis(), level })
    }
}

fn view_box(bounds: [f64; 4]) -> String {
    bounds.map(|bound| format!("{bound:.0}")).join(" ")
}

/// Where things go. The origin is the top of the y axis.
struct Frame<'a> {
    plot: &'a Plot,
    axis: Axis,
    level: Option<f64>,
}

impl Frame<'_> {
    fn x(&self, place: f64) -> f64 {
        rounded(self.plot.size.0 * (place + 0.5) / self.plot.places.len() as f64)
    }

    fn y(&self, value: f64) -> f64 {
        rounded(self.plot.size.1 * self.axis.depth(value))
    }

    /// The width of the longest label, if they are too crowded to be level.
    fn slanted_width(&self) -> Option<f64> {
        let labels = Vec::from_iter(self.plot.places.iter().flatten().map(|label| shortened(label).width()));
        let longest = LETTER * *labels.iter().max()? as f64;
        ((longest + 4.) * labels.len() as f64 > self.plot.size.0).then_some(longest)
    }

    /// How far slanted labels reach, down and to the left.
    fn slant(&self) -> f64 {
        self.slanted_width().map_or(0., |width| width * std::f64::consts::FRAC_1_SQRT_2)
    }

    /// The left, the top, the width and the height.
    fn bounds(&self) -> [f64; 4] {
        let (width, height) = self.plot.size;
        let slant = self.slant();
        let left = (slant - self.x(0.) + 4.).max(8. * LETTER);
        let names = self.names().map(|(name, _)| LETTER * (name.width() + 5) as f64);
        let height = (height + 2. * LINE + 4. + slant).max(LINE * self.names().count() as f64);
        [-left, -TOP, left + width + names.fold(4., f64::max), TOP + height]
    }

    /// Each name of the legend, with its series's classes.
    fn names(&self) -> impl Iterator<Item = (&String, &String)> {
        let shown = self.plot.series.iter().filter(|series| series.points.iter().any(Point::is_finite));
        shown.filter_map(|series| Some((series.name.as_ref()?, &series.class)))
    }

    fn contents(&self) -> Markup {
        let slant = self.slant();
        html! {
            (self.grid())
            (self.place_labels())
            text x=(self.plot.size.0 / 2.) y=(rounded(self.plot.size.1 + 2. * LINE + slant - 2.)) text-anchor="middle" { (self.plot.across) }
            @if let Some(level) = self.level { path.level d=(self.across(level)) {} }
            @for series in &self.plot.series { (self.series(series)) }
            @for (line, (name, class)) in self.names().enumerate() {
                g class={ "series " (class) } {
                    text x=(self.plot.size.0 + 12.) y=(4. + LINE * line as f64) { "● " (name) }
                }
            }
        }
    }

    fn grid(&self) -> Markup {
        html! {
            @for &tick in &self.axis.ticks {
                path.grid d=(self.across(tick)) {}
                text x="-6" y=(self.y(tick)) dy="4" text-anchor="end" { (self.axis.label(tick)) }
            }
        }
    }

    fn place_labels(&self) -> Markup {
        let (turn, anchor) = if self.slanted_width().is_some() { (-45, "end") } else { (0, "middle") };
        let y = self.plot.size.1 + 16.;
        html! {
            @for (place, label) in self.plot.places.iter().enumerate() {
                @if let Some(label) = label {
                    @let transform = format!("translate({} {y}) rotate({turn})", self.x(place as f64));
                    text transform=(transform) text-anchor=(anchor) { (shortened(label)) }
                }
            }
        }
    }

    fn across(&self, value: f64) -> String {
        format!("M0 {}H{}", self.y(value), self.plot.size.0)
    }

    fn series(&self, series: &Series) -> Markup {
        let points = || series.points.iter().filter(|point| point.is_finite());
        let corners =
            points().map(|point| format!("{},{} ", self.x(point.place), self.y(point.estimate.value)));
        html! {
            g class={ "series " (series.class) } {
                @if series.is_joined { polyline points=(String::from_iter(corners)) {} }
                @for point in points() {
                    @let x = self.x(point.place);
                    @if let Some([low, high]) = point.interval() {
                        path d=(format!("M{x} {}m-3 0h6m-3 0V{}m-3 0h6", self.y(low), self.y(high))) {}
                    }
                    @let radius = if point.is_large { 3.5 } else { 1.6 };
                    circle cx=(x) cy=(self.y(point.estimate.value)) r=(radius) { title { (point.tip) } }
                }
            }
        }
    }
}

fn rounded(coordinate: f64) -> f64 {
    (10. * coordinate).round() / 10.
}

fn shortened(label: &str) -> String {
    match label.char_indices().find(|&(end, _)| label[..end].width() >= LONGEST_LABEL) {
        Some((end, _)) => format!("{}…", &label[..end]),
        None => label.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::Axis;

    #[test]
    fn an_axis_covers_its_values_with_distinct_round_ticks() {
        let labels = |values: &[f64]| {
            let axis = Axis::covering(values);
            assert!(
                values.iter().all(|&value| (-1e-9..=1. + 1e-9).contains(&axis.depth(value))),
                "{values:?}"
            );
            Vec::from_iter(axis.ticks.iter().map(|&tick| axis.label(tick))).join(" ")
        };
        assert_eq!(labels(&[61.3, 118.]), "60 80 100 120");
        assert_eq!(labels(&[-0.013, 0.021]), "−0.02 −0.01 0.00 0.01 0.02 0.03");
        assert_eq!(labels(&[0.]), "0.00000 0.00005");
        assert_eq!(labels(&[7.3, 7.3]).split(' ').count(), 2);
        assert_eq!(labels(&[90., 2.5e30]), "0 1.0e30 2.0e30 3.0e30");
    }
}
