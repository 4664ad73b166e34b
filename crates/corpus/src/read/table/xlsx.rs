//! Excel workbooks.

use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use calamine::{Data, DataRef, Reader, SheetType, SheetVisible, Xlsx};
use zip::ZipArchive;

use super::delimited::MAX_COLUMNS;
use super::layout::Layout;
use super::{Row, Walls, sample};
use crate::read::Collector;
use crate::read::files::{self, MAX_FILE_BYTES};
use crate::{Error, Result, Split};

type Workbook = Xlsx<Cursor<Vec<u8>>>;

/// Reads the visible sheets that have a known header, or else the first that has two columns.
pub(super) fn read(path: &Path, split: Option<Split>, collector: &mut Collector) -> Result<()> {
    let mut workbook = open(path)?;
    let sheets = workbook.sheets_metadata().to_vec();
    let (mut headed, mut filled, mut first_table) = (Vec::new(), Vec::new(), None);
    for sheet in sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
        let sample = sample(&mut rows(&place(path, &sheet.name), &mut workbook, &sheet.name)?, &mut 0)?;
        filled.extend((!sample.is_empty()).then_some(&sheet.name));
        if sheet.visible == SheetVisible::Visible && sample.iter().any(|row| row.width() > 1) {
            first_table.get_or_insert(&sheet.name);
            headed.extend(Layout::from_header(&sample, &collector.options.columns).map(|_| &sheet.name));
        }
    }
    let chosen =
        if headed.is_empty() { Vec::from_iter(first_table.or(filled.first().copied())) } else { headed };
    let are_splits = chosen.len() > 1 && chosen.iter().all(|sheet| sheet.parse::<Split>().is_ok());
    for sheet in filled {
        let place = place(path, sheet);
        if chosen.contains(&sheet) {
            let split = split.or_else(|| sheet.parse().ok().filter(|_| are_splits));
            super::read(&place, rows(&place, &mut workbook, sheet)?, Walls::Grid, split, collector)?;
        } else {
            collector.ignore_file(&place);
        }
    }
    Ok(())
}

/// Each with its name in errors, and all its rows.
pub(super) fn visible_sheets(path: &Path) -> Result<Vec<(PathBuf, Vec<Row>)>> {
    let mut workbook = open(path)?;
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible);
    let read = |name: &str| {
        let place = place(path, name);
        let rows = rows(&place, &mut workbook, name)?.collect::<Result<_>>()?;
        Ok((place, rows))
    };
    sheets.iter().map(|sheet| sheet.name.as_str()).map(read).collect()
}

fn place(path: &Path, sheet: &str) -> PathBuf {
    PathBuf::from(format!("{}[{sheet}]", path.display()))
}

fn open(path: &Path) -> Result<Workbook> {
    let bytes =
        files::bytes(path, files::unpacked(files::open(path)?).map_err(Error::io(path))?, MAX_FILE_BYTES)?;
    if unpacked_size(&bytes).map_err(|cause| damaged(path, cause))? > MAX_FILE_BYTES as u64 {
        return Err(Error::layout(
            path,
            files::too_long("unpacked workbook", MAX_FILE_BYTES) + ": save it as CSV",
        ));
    }
    Xlsx::new(Cursor::new(bytes)).map_err(|cause| damaged(path, cause))
}

/// Measured by unpacking, as far as the limit, since the sizes that an archive states may be false.
fn unpacked_size(bytes: &[u8]) -> io::Result<u64> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let mut size = 0;
    for part in 0..archive.len() {
        size +=
            io::copy(&mut archive.by_index(part)?.take(MAX_FILE_BYTES as u64 + 1 - size), &mut io::sink())?;
    }
    Ok(size)
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::layout(
        path,
        format!("this is not an .xlsx workbook, or it is damaged or has a password ({cause})"),
    )
}

/// The rows that have cells, streamed, so that a stray cell far away costs nothing.
fn rows<'a>(
    path: &'a Path,
    workbook: &'a mut Workbook,
    sheet: &str,
) -> Result<impl Iterator<Item = Result<Row>> + use<'a>> {
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(|cause| damaged(path, cause))?;
    let mut cells = std::iter::from_fn(move || reader.next_cell().transpose()).fuse().peekable();
    Ok(std::iter::from_fn(move || {
        let first = match cells.next()? {
            Ok(cell) => cell,
            Err(cause) => return Some(Err(damaged(path, cause))),
        };
        let index = first.get_position().0;
        let rest = std::iter::from_fn(|| {
            cells.next_if(|cell| cell.as_ref().is_ok_and(|cell| cell.get_position().0 == index))?.ok()
        });
        let mut row = Row { line: index as usize + 1, cells: Vec::new() };
        for cell in std::iter::once(first).chain(rest).filter(|cell| *cell.get_value() != DataRef::Empty) {
            let column = cell.get_position().1 as usize;
            if column >= MAX_COLUMNS {
                return Some(Err(damaged(path, "a cell is past the last column")));
            }
            row.cells.resize(row.cells.len().max(column + 1), String::new());
            row.cells[column] = text(cell.get_value());
        }
        Some(Ok(row))
    }))
}

/// A cell that holds an error, such as `#N/A`, is blank.
fn text(value: &DataRef) -> String {
    match value {
        DataRef::Error(_) => String::new(),
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, ..) = moment.to_ymd_hms_milli();
            let (date, time) = (format!("{year}-{month:02}-{day:02}"), format!("{hour}:{minute:02}"));
            match moment.as_f64() {
                ..1.0 => time,
                days if days.fract() == 0.0 => date,
                _ => format!("{date} {time}"),
            }
        }
        other => Data::from(other.clone()).to_string().replace("\r\n", "\n"),
    }
}
