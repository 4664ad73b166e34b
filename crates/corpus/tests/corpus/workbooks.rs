use std::fs::File;
use std::io::{Cursor, Read, Write};

use proptest::prelude::*;
use wadai_corpus::{Corpus, Result};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::formats::{damage, read_named, sample};
use crate::seeded;

/// Reads the sample workbook with its parts edited inside a sound archive.
fn read_edited(edit: impl Fn(&str, &mut Vec<u8>)) -> Result<Corpus> {
    let mut original = ZipArchive::new(File::open(sample("log.xlsx")).unwrap()).unwrap();
    let mut edited = ZipWriter::new(Cursor::new(Vec::new()));
    for place in 0..original.len() {
        let (mut part, mut bytes) = (original.by_index(place).unwrap(), Vec::new());
        part.read_to_end(&mut bytes).unwrap();
        let name = part.enclosed_name().unwrap().display().to_string().replace('\\', "/");
        edit(&name, &mut bytes);
        edited.start_file(name, SimpleFileOptions::default()).unwrap();
        edited.write_all(&bytes).unwrap();
    }
    read_named("log.xlsx", edited.finish().unwrap().into_inner(), "")
}

#[test]
fn a_far_cell_and_a_sheet_of_notes_are_counted_and_cost_nothing() {
    let far = r#"<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>"#;
    let corpus = read_edited(|name, bytes| {
        if name.ends_with("sheet1.xml") {
            *bytes = str::from_utf8(bytes).unwrap().replace("</sheetData>", far).into();
        }
    })
    .unwrap();
    assert_eq!((corpus.pairs(), corpus.report().ignored_keys["column 16384"]), (3, 1));
    assert!(matches!(&corpus.report().ignored_files[..], [sheet] if sheet.ends_with("log.xlsx[メモ]")));
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn damaged_xml_is_read_or_refused_by_name(
        part in prop::sample::select(&["sheet1.xml", "sharedStrings.xml", "workbook.xml", "styles.xml", ".rels"][..]),
        place in any::<prop::sample::Index>(),
        length in 0..6_usize,
        damage in damage(),
    ) {
        let outcome = read_edited(|name, bytes| {
            if name.ends_with(part) {
                let start = place.index(bytes.len());
                bytes.splice(start..bytes.len().min(start + length), damage.iter().copied());
            }
        });
        prop_assert!(outcome.err().is_none_or(|error| error.to_string().contains("log.xlsx")));
    }
}
