//! The report as one page that needs no other file, and no script.

mod figures;
mod plot;
mod replies;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use wadai::compare::Comparison;

pub use figures::svg_files;

use super::contents::Report;
use super::table::{Cell, Table};

pub fn html(comparison: &Comparison) -> String {
    let report = Report::new(comparison);
    let mut sections = sections(comparison, &report);
    sections.retain(|(_, body)| !body.0.is_empty());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (report.title) }
                style { (PreEscaped(plot::STYLE)) (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header {
                    h1 { (report.title) }
                    p { (report.opening) }
                }
                nav { @for (name, _) in &sections { a href={ "#" (name.to_lowercase()) } { (name) } } }
                main { @for (name, body) in &sections { section id=(name.to_lowercase()) { (body) } } }
            }
        }
    };
    page.into_string() + "\n"
}

/// Each with its name in the menu.
fn sections(comparison: &Comparison, report: &Report) -> Vec<(&'static str, Markup)> {
    let tables = |tables: &[Table]| html! { @for each in tables { (table(each)) } };
    let sweeps = html! {
        @for (sweep, scores) in comparison.sweeps.iter().zip(&report.sweeps) {
            (table(scores)) (figures::sweep(comparison, sweep))
        }
    };
    let signatures = html! {
        @if !report.signatures.is_empty() { h2 { "BLEU signature" } }
        @for signature in &report.signatures { p { code { (signature) } } }
    };
    vec![
        ("Results", table(&report.main)),
        ("Claims", table(&report.claims)),
        ("Details", tables(&report.details)),
        ("Differences", tables(&report.differences)),
        ("Variety", figures::variety(comparison)),
        ("Sweeps", sweeps),
        ("Training", html! { (figures::learning_curves(comparison)) (table(&report.budget)) }),
        ("Replies", replies::side_by_side(comparison)),
        ("Measures", html! { (table(&report.glossary)) (signatures) }),
    ]
}

fn table(table: &Table) -> Markup {
    let classes = Vec::from_iter((0..table.headings.len()).map(|column| {
        table.is_numeric(column).then_some("number").or(table.is_prose(column).then_some("prose"))
    }));
    html! {
        @if !table.lines.is_empty() {
            h2 { (table.title) }
            @if !table.note.is_empty() { p.note { (table.note) } }
            div.scroll tabindex="0" { table {
                thead { tr {
                    @for (heading, &class) in table.headings.iter().zip(&classes) {
                        th scope="col" class=[class] { (heading) }
                    }
                } }
                @for group in table.groups() {
                    tbody.yardsticks[group[0].is_yardstick] { @for line in group { tr {
                        th scope="row" class=[classes[0]] { (cell(&line.cells[0])) }
                        @for (each, &class) in line.cells.iter().zip(&classes).skip(1) {
                            td class=[class] { (cell(each)) }
                        }
                    } } }
                }
            } }
        }
    }
}

fn cell(cell: &Cell) -> Markup {
    match cell {
        Cell::Figures(figures) => html! {
            @for (place, figure) in figures.iter().map(|figure| figure.replace('-', "−")).enumerate() {
                @if place == 0 { (figure) } @else { " " small { (figure) } }
            }
        },
        Cell::Verdict(_) => html! { span class={ "verdict " (cell.inline()) } { (cell.inline()) } },
        _ => html! { (cell.inline()) },
    }
}
