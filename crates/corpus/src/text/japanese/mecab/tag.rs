//! IPADIC's parts of speech, read as Universal Dependencies reads Japanese.

use crate::text::japanese::script::is_kanji;

/// Adverbs that IPADIC lists as nouns.
const ADVERBS: [&str; 12] = [
    "一番",
    "たくさん",
    "沢山",
    "いっぱい",
    "あまり",
    "かなり",
    "ほとんど",
    "是非",
    "多分",
    "結構",
    "色々",
    "いろいろ",
];

/// As much of a part of speech as telling content words apart needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tag {
    Function,
    Noun,
    /// A verb, an adjective, or a prefix with a meaning of its own.
    Content,
    /// する or できる: an auxiliary after a noun, as in 勉強する, and a verb elsewhere.
    LightVerb,
}

/// The fields of a dictionary's row that decide its tag.
pub(super) struct Row<'a> {
    pub surface: &'a str,
    pub part_of_speech: [&'a str; 3],
    pub lemma: &'a str,
}

impl Row<'_> {
    /// Whether the row is several short units, such as について or 関西国際空港. Left out, it is found as
    /// its parts, which a small vocabulary is likelier to hold.
    pub fn is_phrase(&self) -> bool {
        match self.part_of_speech {
            ["助詞", "格助詞", "連語"] => self.surface.starts_with(['に', 'と', 'を']),
            ["名詞", "固有名詞", "人名"] => false,
            ["名詞", ..] => self.kanji_len() >= 4,
            _ => false,
        }
    }

    /// Whether it is a common noun of three kanji, which may be a stem and a suffix, as 図書館 is.
    pub fn may_be_suffixed(&self) -> bool {
        matches!(self.part_of_speech, ["名詞", "一般", _]) && self.kanji_len() == 3
    }

    /// Whether it can be the stem or the suffix of such a noun.
    pub fn is_part(&self) -> bool {
        matches!(
            (self.part_of_speech, self.kanji_len()),
            (["名詞", "接尾", _], 1)
                | (["名詞", "一般" | "サ変接続" | "形容動詞語幹", _] | [_, _, "地域"], 2)
        )
    }

    /// Its length if it is all kanji, or else 0.
    fn kanji_len(&self) -> usize {
        if self.surface.chars().all(is_kanji) { self.surface.chars().count() } else { 0 }
    }

    pub fn tag(&self) -> Tag {
        match (self.part_of_speech, self.lemma) {
            (["名詞", "数" | "代名詞" | "特殊" | "接続詞的" | "動詞非自立的" | "引用文字列", _], _)
            | (["名詞", _, "助動詞語幹"], _)
            | (["名詞", "非自立", _], "の" | "ん" | "もん" | "みたい")
            | (["名詞", "接尾", _], "的" | "さ") => Tag::Function,
            (["名詞", ..], lemma) if ADVERBS.contains(&lemma) => Tag::Function,
            (["名詞", ..], _) => Tag::Noun,
            (["動詞", "自立", _], "する" | "できる" | "出来る") => Tag::LightVerb,
            (["動詞", "非自立", _], "てる" | "でる" | "ちゃう" | "じゃう" | "とく" | "く" | "る") => {
                Tag::Function
            }
            (["動詞", "自立" | "非自立", _] | ["形容詞", "自立", _], _)
            | (["形容詞", "非自立", _], "いい" | "よい" | "良い" | "ほしい" | "欲しい")
            | (["助動詞", ..], "ある") => Tag::Content,
            (["接頭詞" | "連体詞", ..], _) if self.surface.starts_with(is_kanji) => Tag::Content,
            _ => Tag::Function,
        }
    }
}

impl Tag {
    /// How a compiled dictionary spells it. Most words are nouns, and an empty string loads fastest.
    pub fn code(self) -> &'static str {
        match self {
            Self::Noun => "",
            Self::Content => "c",
            Self::LightVerb => "l",
            Self::Function => "f",
        }
    }

    pub fn from_code(code: &str) -> Self {
        let tags = [Self::Noun, Self::Content, Self::LightVerb];
        tags.into_iter().find(|tag| tag.code() == code).unwrap_or(Self::Function)
    }

    pub fn is_content_after(self, previous: Self) -> bool {
        match self {
            Self::Function => false,
            Self::Noun | Self::Content => true,
            Self::LightVerb => previous != Self::Noun,
        }
    }
}
