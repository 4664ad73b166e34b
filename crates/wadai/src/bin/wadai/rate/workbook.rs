//! The sheet as raters see it.

use rust_xlsxwriter::{
    ColNum, DataValidation, DataValidationRule, Format, FormatAlign, FormatBorder, RowNum, Workbook,
    Worksheet, XlsxError,
};
use unicode_width::UnicodeWidthStr;
use wadai::compare::Example;
use wadai::corpus::Language;

use super::key::{Id, Item, Key};
use super::{SCALE, heading};
use crate::notes::printable;

/// In English, and in Japanese.
type Phrase = [&'static str; 2];

const TASK: Phrase = [
    "Read each conversation, and rate the reply to its last turn from 1 (strongly disagree) to 5 (strongly agree). \
     Ignore letter case.",
    "会話を読み、最後の発話への応答を 1（まったくそう思わない）から 5（とてもそう思う）で評価してください。",
];
const RULES: Phrase = [
    "Work alone. Leave blank what you cannot judge, and do not change the ids.",
    "相談せずに評価してください。判断できない欄は空欄のままにし、id は変更しないでください。",
];
const OUT_OF_SCALE: Phrase = ["Give a whole number from 1 to 5.", "1 から 5 の整数を入力してください。"];
const NO_REPLY: Phrase = ["(no reply)", "（応答なし）"];
const STATEMENTS: [(&str, Phrase); 3] = [
    (
        "relevance",
        ["The reply is relevant to the conversation, and appropriate.", "応答は会話に関連していて、適切だ。"],
    ),
    ("informativeness", ["The reply is interesting and informative.", "応答は興味深く、情報がある。"]),
    ("fluency", ["The reply is natural and grammatical.", "応答は自然で、文法的に正しい。"]),
];

/// Excel takes 32,767 characters in a cell, and counts some as two.
const CELL_CHARACTERS: usize = 16_000;

/// A heading, and a width in narrow characters.
type Column<'a> = (&'a str, u16);

pub struct Layout {
    pub language: Language,
    pub shows_facts: bool,
}

impl Layout {
    /// The bytes of an .xlsx file: instructions, a blank row, the header, and a row for each item.
    pub fn workbook(&self, key: &Key, name: &str, examples: &[Example]) -> Result<Vec<u8>, XlsxError> {
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet().set_name("Ratings")?;
        let instructions = self.instructions(&key.criteria);
        let header = instructions.len() as RowNum + 1;
        sheet.write_column(0, 0, instructions)?;
        let columns = self.columns(&key.criteria);
        write_header(sheet, header, &columns)?;

        let (mut number, note) = (0, columns.len() as ColNum - 1);
        let first_rating = note - key.criteria.len() as ColNum;
        for (group, items) in key.items.chunk_by(|above, below| above.example == below.example).enumerate() {
            let (text, rating) = formats(group % 2 == 1);
            for item in items {
                number += 1;
                let row = header + number as RowNum;
                let cells = self.cells(Id { key: name, number }, item, &examples[item.example]);
                sheet.set_row_height(row, height(&cells, &columns))?;
                sheet.write_row_with_format(row, 0, cells, &text)?.write_blank(row, note, &text)?;
                sheet.write_row_with_format(row, first_rating, vec![""; key.criteria.len()], &rating)?;
            }
        }

        let last_row = header + number as RowNum;
        let scale = DataValidationRule::Between((*SCALE.start()).into(), (*SCALE.end()).into());
        let scale =
            DataValidation::new().allow_whole_number(scale).set_error_message(self.say(OUT_OF_SCALE))?;
        sheet.add_data_validation(header + 1, first_rating, last_row, note - 1, &scale)?;
        sheet.autofilter(header, 0, last_row, note)?.set_freeze_panes(header + 1, 0)?;
        sheet.set_landscape().set_print_fit_to_pages(1, 0).set_repeat_rows(header, header)?;
        workbook.save_to_buffer()
    }

    fn say(&self, phrase: Phrase) -> &'static str {
        phrase[usize::from(self.language == Language::Japanese)]
    }

    fn instructions(&self, criteria: &[String]) -> Vec<String> {
        let statement = |criterion: &String| {
            let (_, statement) = STATEMENTS.iter().find(|(name, _)| name.eq_ignore_ascii_case(criterion))?;
            Some(format!("{criterion}: {}", self.say(*statement)))
        };
        let general = [TASK, RULES].map(|phrase| self.say(phrase).to_owned());
        general.into_iter().chain(criteria.iter().filter_map(statement)).collect()
    }

    fn columns<'a>(&self, criteria: &'a [String]) -> Vec<Column<'a>> {
        let mut columns = vec![(heading::ID, 13)];
        columns.extend(self.shows_facts.then_some((heading::FACTS, 55)));
        columns.extend([(heading::CONVERSATION, 60), (heading::REPLY, 42)]);
        columns.extend(criteria.iter().map(|name| (name.as_str(), name.width().clamp(6, 30) as u16 + 5)));
        columns.push((heading::NOTE, 22));
        columns
    }

    /// Every row repeats its conversation, so that sorting loses nothing.
    fn cells(&self, id: Id, item: &Item, example: &Example) -> Vec<String> {
        let list = |texts: &[String]| Vec::from_iter(texts.iter().map(|text| format!("> {text}"))).join("\n");
        let reply = if item.reply.is_empty() { self.say(NO_REPLY) } else { &item.reply };
        let facts = self.shows_facts.then(|| list(&example.facts));
        let cells = [Some(id.to_string()), facts, Some(list(&example.turns)), Some(reply.into())];
        cells.into_iter().flatten().map(|text| fitted(&text)).collect()
    }
}

fn write_header(sheet: &mut Worksheet, row: RowNum, columns: &[Column]) -> Result<(), XlsxError> {
    let format = Format::new().set_bold().set_font_color(0xFFFFFF).set_background_color(0x34495E);
    for (column, &(heading, width)) in (0..).zip(columns) {
        sheet.set_column_width(column, width)?.write_string_with_format(row, column, heading, &format)?;
    }
    Ok(())
}

/// In points, up to Excel's limit. Not every spreadsheet fits a row to its wrapped text on opening.
fn height(cells: &[String], columns: &[Column]) -> f64 {
    let lines = |(cell, &(_, width)): (&String, &Column)| -> usize {
        // Wrapping at words leaves the ends of lines empty.
        cell.lines().map(|line| 1 + line.width() / usize::from(width - width / 8)).sum()
    };
    (4. + 15. * cells.iter().zip(columns).map(lines).max().unwrap_or(1) as f64).min(409.)
}

/// For text and for ratings. Every other example is shaded.
fn formats(is_shaded: bool) -> (Format, Format) {
    let cell =
        Format::new().set_align(FormatAlign::Top).set_border(FormatBorder::Thin).set_border_color(0xD0D4DA);
    let text = cell.clone().set_text_wrap().set_num_format("@");
    let rating = cell.set_align(FormatAlign::Center).set_background_color(0xFFF9E0);
    (if is_shaded { text.set_background_color(0xEEF1F5) } else { text }, rating)
}

/// What is too long for a cell keeps its end, where a conversation's last turn is.
fn fitted(text: &str) -> String {
    let text = printable(text.replace("\r\n", "\n"));
    match text.char_indices().nth_back(CELL_CHARACTERS) {
        Some((start, _)) => format!("...{}", &text[start..]),
        None => text,
    }
}
