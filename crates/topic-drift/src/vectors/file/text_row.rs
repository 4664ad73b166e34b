//! One line of a text file of vectors. It stays bytes, since most lines need only their word decoded.

use crate::RowProblem;

/// The (rows, dimension) of a line that is two whole numbers.
pub(super) fn header(line: &[u8]) -> Option<(usize, usize)> {
    match fields(line).collect::<Vec<_>>()[..] {
        [rows, dimension] => Some((whole_number(rows)?, whole_number(dimension)?)),
        _ => None,
    }
}

/// Saturates, so that an absurd header is refused as a header and not taken for a row.
fn whole_number(field: &[u8]) -> Option<usize> {
    field.iter().all(u8::is_ascii_digit).then(|| parse(field).unwrap_or(usize::MAX))
}

/// How many numbers end the line. The first field is the word even if it is a number.
pub(super) fn count_numbers(line: &[u8]) -> usize {
    let numbers = fields(line).rev().take_while(|field| parse::<f32>(field).is_some()).count();
    numbers.min(count_fields(line).saturating_sub(1))
}

/// The word of a trimmed line, which may hold spaces: all but its last `dimension` fields.
pub(super) fn word(line: &[u8], dimension: usize) -> Result<&[u8], RowProblem> {
    let field_count = count_fields(line);
    if field_count <= dimension {
        return Err(RowProblem::Length { expected: dimension, found: field_count.saturating_sub(1) });
    }
    let word_fields = field_count - dimension;
    let mut field_starts = line.windows(2).enumerate().filter(|(_, pair)| starts_field(pair[0], pair[1]));
    let word = &line[..field_starts.nth(word_fields - 1).map_or(0, |(gap, _)| gap)];
    // Otherwise a row with a number too many would pass for a word with a space.
    if word_fields > 1 && count_numbers(word) > 0 {
        return Err(RowProblem::Length { expected: dimension, found: count_numbers(line) });
    }
    Ok(&word[..word.iter().rposition(|&byte| !is_separator(byte)).map_or(0, |last| last + 1)])
}

/// The parser finds where each number ends, so the line is not split first.
pub(super) fn parse_values(mut numbers: &[u8], vector: &mut [f32]) -> Result<(), RowProblem> {
    for value in vector {
        numbers = &numbers[numbers.iter().take_while(|&&byte| is_separator(byte)).count()..];
        match fast_float2::parse_partial::<f32, _>(numbers) {
            Ok((parsed, end)) if parsed.is_finite() && numbers.get(end).copied().is_none_or(is_separator) => {
                (*value, numbers) = (parsed, &numbers[end..]);
            }
            _ => {
                let field = String::from_utf8_lossy(fields(numbers).next().unwrap_or_default());
                return Err(RowProblem::Number(field.chars().take(40).collect()));
            }
        }
    }
    Ok(())
}

fn parse<T: std::str::FromStr>(field: &[u8]) -> Option<T> {
    str::from_utf8(field).ok()?.parse().ok()
}

fn fields(line: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    line.split(|&byte| is_separator(byte)).filter(|field| !field.is_empty())
}

/// `fields(line).count()`. This sees every byte of the file, so it sums in bytes, which vectorises.
fn count_fields(line: &[u8]) -> usize {
    const RUN: usize = 256; // At most every other byte starts a field, so a run's sum fits.
    let Some((&first, rest)) = line.split_first() else { return 0 };
    let runs = line.chunks(RUN).zip(rest.chunks(RUN)).map(|(previous, bytes)| {
        previous
            .iter()
            .zip(bytes)
            .map(|(&previous, &byte)| u8::from(starts_field(previous, byte)))
            .sum::<u8>()
    });
    usize::from(!is_separator(first)) + runs.map(usize::from).sum::<usize>()
}

fn starts_field(previous: u8, byte: u8) -> bool {
    is_separator(previous) & !is_separator(byte)
}

fn is_separator(byte: u8) -> bool {
    (byte == b' ') | (byte == b'\t')
}
