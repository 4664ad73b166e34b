//! The report as LaTeX tables, to `\input` or to copy from.

use wadai::compare::Comparison;

use super::contents::Report;
use super::table::{Cell, Line, Table};

const PACKAGES: &str =
    "% Needs \\usepackage{booktabs,graphicx}. Japanese text needs upLaTeX, or LuaLaTeX with luatexja.";

/// A float cannot break across pages.
const LINES_TO_A_FLOAT: usize = 18;

/// Shrinks what is wider than the text, and leaves the rest as it is.
const FIT: &str = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}";

pub fn latex(comparison: &Comparison) -> String {
    let report = Report::new(comparison);
    let mut blocks = vec![format!("% {}\n{PACKAGES}", report.title)];
    let mut opening = Some(format!("{}. {}", report.title, report.opening));
    for parts in report.paged() {
        let Table { title, note, .. } = &parts[0];
        let mut caption = Some(format!("{title}. {note} {}", opening.take().unwrap_or_default()));
        for part in &parts {
            for lines in part.lines.chunks(LINES_TO_A_FLOAT) {
                let caption = caption.take().unwrap_or_else(|| format!("{title} (continued)."));
                blocks.push(float(caption.trim_end(), &Table { lines: lines.to_vec(), ..part.clone() }));
            }
        }
    }
    let signature = |signature: &String| {
        let breakable = escaped(signature).replace(r"\textbar{}", r"\textbar\allowbreak{}");
        format!(r"{{\raggedright\small BLEU signature: \texttt{{{breakable}}}\par}}")
    };
    blocks.extend(report.signatures.iter().map(signature));
    blocks.join("\n\n") + "\n"
}

fn float(caption: &str, table: &Table) -> String {
    let columns = 0..table.headings.len();
    let alignment = String::from_iter(columns.map(|column| if table.is_numeric(column) { 'r' } else { 'l' }));
    let headings = Vec::from_iter(table.headings.iter().map(|heading| escaped(heading))).join(" & ");
    let groups = table.groups().map(|group| String::from_iter(group.iter().map(|line| rows(table, line))));
    let (caption, body) = (escaped(caption), Vec::from_iter(groups).join("\\midrule\n"));
    format!(
        r"\begin{{table}}[htbp]
\centering\small
\caption{{{caption}}}
\smallskip
{FIT}{{%
\begin{{tabular}}{{{alignment}}}
\toprule
{headings} \\
\midrule
{body}\bottomrule
\end{{tabular}}}}
\end{{table}}"
    )
}

/// A row of values, then smaller ones of their intervals and p-values, which are easy to delete.
fn rows(table: &Table, line: &Line) -> String {
    let prose = (0..table.headings.len()).filter(|&column| table.is_prose(column)).count();
    let height = line.cells.iter().map(|cell| cell.pieces().len()).max().unwrap_or(1);
    let piece = |(column, cell): (usize, &Cell), level: usize| match (cell, cell.pieces().get(level)) {
        // Beside wrapped text there is room to stay on one row.
        (Cell::Figures(_), _) if prose > 0 => stacked(cell),
        (_, None) => String::new(),
        (Cell::Figures(_), Some(value)) if level == 0 => figure(value),
        (Cell::Figures(_), Some(detail)) => format!(r"{{\scriptsize {}}}", figure(detail)),
        (_, Some(text)) if table.is_prose(column) => {
            format!(
                r"\parbox[t]{{{:.2}\linewidth}}{{\raggedright {}\strut}}",
                0.7 / prose as f64,
                escaped(text)
            )
        }
        (_, Some(text)) => escaped(text),
    };
    let row =
        |level| Vec::from_iter(line.cells.iter().enumerate().map(|cell| piece(cell, level))).join(" & ");
    let rows = Vec::from_iter((0..if prose > 0 { 1 } else { height }).map(row)).join(" \\\\[-2pt]\n");
    format!("{rows} \\\\{}\n", if height > 1 { "[2pt]" } else { "" })
}

fn stacked(cell: &Cell) -> String {
    match &cell.pieces()[..] {
        [value] => figure(value),
        pieces => {
            let pieces = Vec::from_iter(pieces.iter().map(|piece| figure(piece))).join(r" \\ \scriptsize ");
            format!(r"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{pieces}\end{{tabular}}")
        }
    }
}

fn figure(figure: &str) -> String {
    figure.replace('-', "$-$").replace('<', "$<$")
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '\\' => escaped += r"\textbackslash{}",
            '^' => escaped += r"\textasciicircum{}",
            '~' => escaped += r"\textasciitilde{}",
            '<' => escaped += r"\textless{}",
            '>' => escaped += r"\textgreater{}",
            '|' => escaped += r"\textbar{}",
            '`' => escaped += r"\textasciigrave{}",
            '{' | '}' | '$' | '&' | '#' | '_' | '%' => escaped.extend(['\\', character]),
            // At the start of a row, these would be read as part of the command that ends the row above.
            '[' | '*' => escaped.extend(['{', character, '}']),
            '-' if escaped.ends_with('-') => escaped += "{}-",
            _ => escaped.push(character),
        }
    }
    escaped
}
