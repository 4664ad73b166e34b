//! Japanese text, by rule and with a tiny model-written MeCab dictionary.

use std::io;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use wadai_corpus::{Dialogue, Encoder, Language, Settings, Tokenizer};

fn train() -> Vec<Dialogue> {
    vec![
        Dialogue::new(["猫が好き？", "猫が好きです！"]),
        Dialogue::new(["すももが好き？", "すももが好きです！"]),
    ]
}

/// The words of `text`, with a star after each content word.
fn tagged(tokenizer: &Tokenizer, text: &str) -> String {
    let starred = |(word, is_content): (String, bool)| if is_content { word + "*" } else { word };
    tokenizer.tag(text).into_iter().map(starred).collect::<Vec<_>>().join(" ")
}

fn tokenized(language: Language) -> Tokenizer {
    Tokenizer::new(&[], &Settings { language, tokenized: true, ..Settings::default() }).unwrap()
}

/// Japanese by rule, and with the dictionary where the build has that.
fn analysers() -> Vec<Tokenizer> {
    vec![
        Tokenizer::japanese(),
        #[cfg(feature = "mecab")]
        mecab::fitted().tokenizer().clone(),
    ]
}

#[test]
fn words_and_content_words_are_found_by_rule() {
    let cases = [
        ("私は猫が好きです。", "私 は 猫* が 好き* です 。"),
        ("毎日日本語を勉強しました", "毎日* 日本* 語* を 勉強* し まし た"),
        ("テニスをします", "テニス* を し* ます"),
        ("本を読んだけど面白くなかった", "本* を 読ん* だ けど 面白く* なかっ た"),
        ("とても高いうどんを食べたい", "とても 高い* うどん* を 食べ* たい"),
        ("ﾗｰﾒﾝが３．５杯ｗｗ", "ラーメン* が 3.5 杯* ww"),
        ("Star Warsは https://a.example/b で👍🏽", "star* wars* は https://a.example/b で 👍🏽"),
    ];
    for (text, expected) in cases {
        assert_eq!(tagged(&Tokenizer::japanese(), text), expected);
    }
}

#[test]
fn replies_have_spaces_only_between_latin_words() {
    for tokenizer in analysers() {
        for text in
            ["猫が好きです！？", "star wars 2が好き。", "「hello, world!」は3.5点～", "tシャツが1,000円"]
        {
            assert_eq!(tokenizer.detokenize(tokenizer.tokenize(text)), text);
        }
    }
}

#[test]
fn sentences_end_outside_brackets() {
    let cases: [&[&str]; 6] = [
        &["猫です。", "本当！？", "はい!", "そう．", "ね"],
        &["彼は「行く。待て！」と言った。", "（笑。）次。"],
        &["Yahoo!で３．５点と3.5点...でした。"],
        &["見出し\r\n", "本文。\u{3000}", "続き"],
        &["閉じない「括弧。", "次の文。"],
        &[],
    ];
    for sentences in cases {
        let expected: Vec<_> = sentences.iter().map(|sentence| sentence.trim()).collect();
        assert_eq!(Tokenizer::japanese().sentences(&sentences.concat()), expected);
    }
}

#[test]
fn folding_puts_no_space_inside_a_word() {
    for tokenizer in analysers().into_iter().chain([tokenized(Language::Japanese)]) {
        let words = tokenizer.tokenize("あ゛あ");
        assert_eq!(words.concat(), "あ\u{3099}あ");
        assert_eq!(tokenizer.tokenize(&words.join(" ")).len(), words.len());
        assert_eq!(tokenizer.tokenize(&tokenizer.detokenize(&words)), words);
    }
}

#[test]
fn a_full_width_space_is_dropped() {
    for tokenizer in analysers() {
        assert_eq!(tokenizer.tokenize("\u{3000}猫が好き"), ["猫", "が", "好き"]);
    }
}

#[test]
fn huge_lines_give_their_tokens() {
    for tokenizer in analysers() {
        assert_eq!(tokenizer.tokenize(&"あ\t".repeat(1_000_000)).len(), 1_000_000);
        for unit in ["あ", "ア", "一", "「猫"] {
            let text = unit.repeat(100_000);
            assert!(tokenizer.tokenize(&text).concat() == text);
            assert_eq!(tokenizer.sentences(&text).len(), 1);
        }
    }
}

#[test]
fn tokenised_text_is_split_at_white_space_alone() {
    let (japanese, english) = (tokenized(Language::Japanese), tokenized(Language::English));
    assert_eq!(
        tagged(&japanese, "私は\u{3000}東京大学 が 好きです (￣)"),
        "私は 東京大学* が 好きです* (\u{304})"
    );
    assert_eq!(tagged(&english, "It 's and/or <UNK> sharks"), "it 's and/or < unk* > sharks*");
    assert_eq!(japanese.detokenize(["猫", "です", "。"]), "猫 です 。");
}

#[test]
fn the_language_comes_from_the_training_text_unless_it_is_set() {
    let fit = |train: &[Dialogue], language| {
        let encoder =
            Encoder::fit(train, &Settings { language, min_dialogues: 1, ..Settings::default() }).unwrap();
        let json = serde_json::to_vec(&encoder).unwrap();
        assert_eq!(encoder.dictionary_bytes(), None);
        assert_eq!(Encoder::from_json(&json, || Err(io::ErrorKind::NotFound.into())).unwrap(), encoder);
        encoder.tokenizer().language()
    };
    let english = [Dialogue::new(["hi", "hello", "what is 猫?", "a cat", "thanks"])];
    assert_eq!(fit(&train(), Language::Auto), Language::Japanese);
    assert_eq!(fit(&english, Language::Auto), Language::English);
    assert_eq!(fit(&english, "JA".parse().unwrap()), Language::Japanese);
    assert!("french".parse::<Language>().unwrap_err().to_string().contains("auto, english and japanese"));
}

#[test]
fn no_text_panics_loses_a_letter_or_gives_a_blank_token() {
    let text =
        "(<unk>|ました|すもも|[ぁ-んァ-ー猫好一々𠮷゛゜ｶﾞ￣。「」！a1.\u{3000}\t\n\u{3099}]|\\PC|.){0,30}";
    let letters = |words: &[String]| words.concat();
    let config =
        Config { cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    for tokenizer in analysers().into_iter().chain([Language::Japanese, Language::English].map(tokenized)) {
        let check = |text: String| {
            let words = tokenizer.tokenize(&text);
            for word in &words {
                prop_assert!(!word.is_empty() && !word.contains(char::is_whitespace) && word != "<unk>");
            }
            prop_assert_eq!(letters(&words), letters(&Tokenizer::english().tokenize(&text)));
            prop_assert_eq!(tokenizer.tag(&text).len(), words.len());
            prop_assert_eq!(tokenizer.content_words(&words).len(), words.len());
            let unspaced = |text: &str| text.split_whitespace().collect::<String>();
            prop_assert_eq!(unspaced(&tokenizer.sentences(&text).concat()), unspaced(&text));
            Ok(())
        };
        TestRunner::new(config.clone()).run(&text, check).unwrap();
    }
}

#[cfg(not(feature = "mecab"))]
#[test]
fn a_dictionary_needs_its_feature() {
    let settings = Settings { dictionary: Some("ipadic".into()), ..Settings::default() };
    assert!(Encoder::fit(&train(), &settings).unwrap_err().to_string().contains("mecab feature"));
}

#[cfg(feature = "mecab")]
mod mecab {
    use std::fs;

    use encoding_rs::{EUC_JP, Encoding, SHIFT_JIS, UTF_8};
    use wadai_corpus::{Error, Result, TokenizerError};

    use super::*;

    const WORDS: &str = "\
猫,0,0,10,名詞,一般,*,*,*,*,猫
すもも,0,0,10,名詞,一般,*,*,*,*,すもも
図書館,0,0,10,名詞,一般,*,*,*,*,図書館
勉強家,0,0,10,名詞,一般,*,*,*,*,勉強家
家,0,0,10,名詞,接尾,一般,*,*,*,家
勉強,0,0,10,名詞,サ変接続,*,*,*,*,勉強
猫図書館,0,0,10,名詞,固有名詞,組織,*,*,*,猫図書館
好き,0,0,10,名詞,形容動詞語幹,*,*,*,*,好き
拙者,0,0,10,名詞,代名詞,一般,*,*,*,拙者
する,0,0,10,動詞,自立,*,*,サ変・スル,基本形,する
が,0,0,10,助詞,格助詞,一般,*,*,*,が
です,0,0,10,助動詞,*,*,*,特殊・デス,基本形,です
\",\",0,0,10,記号,読点,*,*,*,*,\",\"
";
    const FILES: [(&str, &str); 4] = [
        ("words.csv", WORDS),
        ("matrix.def", "1 1\n0 0 0\n"),
        ("char.def", "DEFAULT 0 1 0 # 既定\nKANA 0 0 1\n0x3041..0x309F KANA\n"),
        ("unk.def", "DEFAULT,0,0,100,記号,一般,*\nKANA,0,0,100,名詞,一般,*\n"),
    ];

    /// The folder is gone by the time that the encoder is returned.
    fn fit(encoding: &'static Encoding, edit: impl Fn(&str, &str) -> String) -> Result<Encoder> {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in FILES {
            fs::write(folder.path().join(name), encoding.encode(&edit(name, text)).0).unwrap();
        }
        Encoder::fit(&train(), &Settings { dictionary: Some(folder.path().into()), ..Settings::default() })
    }

    pub fn fitted() -> Encoder {
        fit(UTF_8, |_, text| text.into()).unwrap()
    }

    fn refusal(encoder: &Encoder, bytes: io::Result<Vec<u8>>) -> TokenizerError {
        match Encoder::from_json(&serde_json::to_vec(encoder).unwrap(), || bytes) {
            Err(Error::Tokenizer(error)) => error,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn the_dictionary_gives_the_words_and_their_parts_of_speech() {
        let text = "拙者が猫図書館がする 勉強する勉強家";
        assert_eq!(tagged(fitted().tokenizer(), text), "拙者 が 猫* 図書館* が する* 勉強* する 勉強* 家*");
    }

    #[test]
    fn sources_compile_alike_however_they_were_saved() {
        let windows = fit(UTF_8, |_, text| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")));
        for other in [fit(EUC_JP, |_, text| text.into()), windows] {
            assert!(other.unwrap().dictionary_bytes() == fitted().dictionary_bytes());
        }
    }

    #[test]
    fn a_stored_encoder_works_without_the_sources() {
        let encoder = fitted();
        let json = serde_json::to_vec(&encoder).unwrap();
        let restored = Encoder::from_json(&json, || Ok(encoder.dictionary_bytes().unwrap())).unwrap();
        assert_eq!(restored, encoder);
        assert_eq!(tagged(restored.tokenizer(), "拙者が図書館"), "拙者 が 図書館*");
        assert!(serde_json::from_slice::<Encoder>(&json).unwrap_err().to_string().contains("from_json"));
    }

    #[test]
    fn only_the_same_sound_dictionary_is_accepted() {
        use TokenizerError::{DamagedDictionary, DictionaryVersion, MissingDictionary, OtherDictionary};
        let encoder = fitted();
        let bytes = encoder.dictionary_bytes().unwrap();
        let other = fit(UTF_8, |_, text| text.replace("拙者", "吾輩")).unwrap().dictionary_bytes().unwrap();
        assert!(matches!(refusal(&encoder, Ok(other)), OtherDictionary));
        assert!(matches!(refusal(&encoder, Err(io::ErrorKind::NotFound.into())), MissingDictionary(_)));
        for place in (0..100).chain((100..bytes.len()).step_by(4999)) {
            assert!(matches!(refusal(&encoder, Ok(bytes[..place].to_vec())), DamagedDictionary));
            let mut changed = bytes.clone();
            changed[place] ^= 0x80;
            match refusal(&encoder, Ok(changed)) {
                DictionaryVersion { .. } => assert!((16..20).contains(&place)),
                error => assert!(matches!(error, DamagedDictionary)),
            }
        }
    }

    #[test]
    fn faulty_sources_are_named() {
        let cases = [
            ("words.csv", "すもも,0,0,10", "すもも,0,0,x", "words.csv:2: expected a word"),
            ("words.csv", "猫,0,0", "猫,7,0", "invalid connection ids"),
            ("words.csv", "名詞,一般", "名詞,普通名詞", "must be IPADIC's"),
            ("matrix.def", "1 1\n0 0 0", "", "matrix.def: the file is empty"),
            ("char.def", "KANA 0 0 1", "KANA 0 0 16", "char.def:2: expected a category"),
            ("char.def", "9F KANA", "9F KANA KANJI", "char.def:3: expected a range"),
            ("unk.def", "KANA", "DEFAULT", "no row for the category KANA"),
        ];
        for (file, from, to, expected) in cases {
            let edit =
                |name: &str, text: &str| if name == file { text.replace(from, to) } else { text.into() };
            let message = fit(UTF_8, edit).unwrap_err().to_string();
            assert!(message.contains(expected), "{message:?} lacks {expected:?}");
        }
        let message = fit(SHIFT_JIS, |_, text| text.into()).unwrap_err().to_string();
        assert!(message.contains("neither UTF-8 nor EUC-JP"), "{message}");
    }

    #[test]
    fn a_dictionary_is_never_ignored() {
        let folder = tempfile::tempdir().unwrap();
        let settings = Settings { dictionary: Some(folder.path().into()), ..Settings::default() };
        let refusal = |train: &[Dialogue]| Encoder::fit(train, &settings).unwrap_err().to_string();
        assert!(refusal(&train()).contains("no .csv files"));
        assert!(refusal(&[Dialogue::new(["hi", "hello"])]).contains("only for Japanese"));
    }
}
