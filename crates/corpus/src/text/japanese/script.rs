//! The writing systems of Japanese.

pub(super) fn is_hiragana(character: char) -> bool {
    matches!(character, 'ぁ'..='ゖ' | 'ゝ' | 'ゞ')
}

pub(super) fn is_katakana(character: char) -> bool {
    matches!(character, 'ァ'..='ヺ' | 'ー'..='ヾ' | 'ㇰ'..='ㇿ')
}

pub(super) fn is_kanji(character: char) -> bool {
    matches!(
        character,
        '々'..='〇' | '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{f900}'..='\u{faff}'
            | '\u{20000}'..='\u{323af}'
    )
}

/// Kana or kanji, as opposed to Latin letters, digits and punctuation.
pub(in crate::text) fn is_japanese(character: char) -> bool {
    is_hiragana(character) || is_katakana(character) || is_kanji(character)
}
