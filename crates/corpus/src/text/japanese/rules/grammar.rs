//! Which word may follow which, and how words inflect.

/// What a word leaves for the next one to attach to.
#[derive(Clone, Copy)]
pub(super) enum Form {
    /// The start of the text, punctuation, an adverb or an interjection.
    Edge,
    Noun,
    Number,
    Particle,
    /// The て of 食べて.
    Te,
    /// 書く, 高い: a form that can end a sentence.
    Final,
    /// 書き, 食べ, 高く.
    Stem,
    /// 書か, which needs an ending such as ない.
    Irrealis,
    /// 書い, 読ん, 高かっ, which need た or て.
    Clipped,
    /// 高, which needs さ, そう or すぎる.
    Root,
}

impl Form {
    pub const COUNT: usize = Self::Root as usize + 1;

    pub const fn bit(self) -> Forms {
        1 << self as u16
    }
}

/// A set of forms, a bit for each.
pub(super) type Forms = u16;

pub(super) const ANY: Forms = Forms::MAX;
pub(super) const NOMINAL: Forms = Form::Noun.bit() | Form::Number.bit();
/// The forms that need no ending, so that a new phrase can start.
pub(super) const FREE: Forms = !(Form::Irrealis.bit() | Form::Clipped.bit() | Form::Root.bit());

/// One reading of a word. An ordinary word costs about 10, so the path of fewer words tends to win.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub follows: Forms,
    pub form: Form,
    pub cost: u32,
    pub is_content: bool,
}

impl Entry {
    pub const fn content(follows: Forms, form: Form, cost: u32) -> Self {
        Self { follows, form, cost, is_content: true }
    }

    pub const fn function(follows: Forms, form: Form, cost: u32) -> Self {
        Self { follows, form, cost, is_content: false }
    }
}

/// How the words of a list change their endings.
#[derive(Clone, Copy)]
pub(super) enum Inflection {
    /// Not at all: they have this form.
    Fixed(Form),
    /// As 書く does.
    Godan,
    /// As 食べる does.
    Ichidan,
    /// As 高い does.
    Adjective,
    /// As する does.
    Suru,
}

/// The endings of each row of godan verbs: final, irrealis, stem, conditional, volitional and clipped.
const GODAN_ROWS: [[&str; 6]; 9] = [
    ["う", "わ", "い", "え", "おう", "っ"],
    ["く", "か", "き", "け", "こう", "い"],
    ["ぐ", "が", "ぎ", "げ", "ごう", "い"],
    ["す", "さ", "し", "せ", "そう", "し"],
    ["つ", "た", "ち", "て", "とう", "っ"],
    ["ぬ", "な", "に", "ね", "のう", "ん"],
    ["ぶ", "ば", "び", "べ", "ぼう", "ん"],
    ["む", "ま", "み", "め", "もう", "ん"],
    ["る", "ら", "り", "れ", "ろう", "っ"],
];

impl Inflection {
    /// Every spelling of `word`, which is given in its dictionary form.
    pub fn forms(self, word: &str) -> Vec<(String, Form)> {
        use Form::{Clipped, Final, Irrealis, Root, Stem};
        let inflect = |last: &str, endings: &[(&str, Form)]| match word.strip_suffix(last) {
            Some(stem) => endings.iter().map(|&(ending, form)| (format!("{stem}{ending}"), form)).collect(),
            None => Vec::new(),
        };
        match self {
            Self::Fixed(form) => vec![(word.to_owned(), form)],
            Self::Ichidan => inflect("る", &[("る", Final), ("", Stem), ("れ", Stem), ("よう", Final)]),
            Self::Adjective => {
                inflect("い", &[("い", Final), ("く", Stem), ("けれ", Stem), ("かっ", Clipped), ("", Root)])
            }
            Self::Suru => inflect(
                "する",
                &[
                    ("する", Final),
                    ("し", Stem),
                    ("すれ", Stem),
                    ("しよう", Final),
                    ("さ", Irrealis),
                    ("せ", Irrealis),
                ],
            ),
            Self::Godan => (GODAN_ROWS.into_iter())
                .flat_map(|[u, a, i, e, o, clipped]| {
                    inflect(
                        u,
                        &[(u, Final), (a, Irrealis), (i, Stem), (e, Stem), (o, Final), (clipped, Clipped)],
                    )
                })
                .collect(),
        }
    }
}
