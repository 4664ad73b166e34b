//! The words that cannot be told from their script. The lists are model-written, from grammar.

use super::grammar::Form::{self, Clipped, Edge, Final, Irrealis, Noun, Number, Particle, Root, Stem, Te};
use super::grammar::Inflection::{self, Adjective, Fixed, Godan, Ichidan, Suru};
use super::grammar::{FREE, Forms, NOMINAL};

/// Words that behave alike.
pub(super) struct List {
    pub follows: Forms,
    pub inflection: Inflection,
    pub cost: u32,
    pub is_content: bool,
    pub words: &'static str,
}

const fn content(follows: Forms, inflection: Inflection, cost: u32, words: &'static str) -> List {
    List { follows, inflection, cost, is_content: true, words }
}

const fn function(follows: Forms, inflection: Inflection, cost: u32, words: &'static str) -> List {
    List { follows, inflection, cost, is_content: false, words }
}

const fn either(first: Form, second: Form) -> Forms {
    first.bit() | second.bit()
}

/// After any whole word.
const PHRASE: Forms = FREE & !Edge.bit();
/// Where a verb in kana is likely: not straight after a noun or a stem, whose ending it would steal.
const PREDICATE: Forms = FREE & !NOMINAL & !Stem.bit();

/// What may follow kanji to make a verb or an adjective.
#[rustfmt::skip]
pub(super) const ENDINGS: &[List] = &[
    content(FREE, Godan, 14, "う く ぐ す つ ぶ む る"),
    content(FREE, Godan, 21, "わる まる かる らす かす ばす やす たる さる こる こす ごす わう らう しむ ばる もる \
        ずる づく たす ろす わす ざる"),
    content(FREE, Ichidan, 14, "える ける げる せる べる める れる きる ぎる じる ちる びる みる りる ぜる"),
    content(FREE, Ichidan, 16, "わせる かける らえる さえる づける こえる しめる"),
    content(FREE, Adjective, 14, "い しい"),
    content(FREE, Adjective, 16, "かしい ましい ろしい ずかしい"),
    content(FREE, Fixed(Noun), 16, "やか らか"),
];

#[rustfmt::skip]
pub(super) const WORDS: &[List] = &[
    // Particles.
    function(PHRASE, Fixed(Particle), 7, "が を に へ と で の は も や か から まで より など だけ しか ばかり ほど \
        くらい ぐらい こそ さえ すら のみ ずつ なんて とか なんか ばっかり やら"),
    function(Edge.bit(), Fixed(Particle), 12, "が を に と で の は も から など って"),
    function(PHRASE, Fixed(Particle), 10, "って"),
    function(PHRASE, Fixed(Particle), 8, "ね よ ねえ ねぇ なあ なぁ かしら"),
    function(PHRASE, Fixed(Stem), 8, "じゃ"),
    function(Final.bit(), Fixed(Particle), 7, "し けど けれど けれども ので のに わ ぞ ぜ っけ もん ん"),
    function(either(Stem, Clipped), Fixed(Te), 6, "て"),
    function(Clipped.bit(), Fixed(Te), 6, "で"),
    function(either(Stem, Clipped), Fixed(Particle), 7, "たり たら ちゃ"),
    function(Clipped.bit(), Fixed(Particle), 7, "だり だら"),
    function(Stem.bit(), Fixed(Particle), 7, "ば ながら つつ"),
    function(Root.bit(), Fixed(Noun), 7, "さ"),
    function(Noun.bit(), Fixed(Noun), 7, "的"),
    function(FREE, Fixed(Edge), 9, "お ご"),
    function(FREE, Fixed(Particle), 12, "ー ぁ ぃ ぅ ぇ ぉ っ"),
    // Auxiliaries.
    function(PHRASE, Fixed(Final), 7, "だ な なら"),
    function(FREE, Fixed(Final), 7, "です でしょう でしょ だろう"),
    function(PHRASE, Fixed(Clipped), 7, "だっ でし"),
    function(either(Stem, Clipped), Fixed(Final), 6, "た"),
    function(Clipped.bit(), Fixed(Final), 6, "だ"),
    function(Stem.bit(), Fixed(Final), 6, "ます ません ましょう なさい"),
    function(Stem.bit(), Fixed(Clipped), 6, "まし"),
    function(either(Stem, Irrealis), Adjective, 7, "ない"),
    function(either(Stem, Irrealis), Fixed(Final), 8, "ず ぬ なきゃ"),
    function(Stem.bit(), Adjective, 8, "たい やすい にくい づらい"),
    function(either(Noun, Final), Adjective, 8, "らしい っぽい"),
    function(Irrealis.bit(), Ichidan, 6, "れる せる"),
    function(Stem.bit(), Ichidan, 7, "られる させる"),
    function(either(Stem, Clipped), Fixed(Final), 8, "てる"),
    function(Clipped.bit(), Fixed(Final), 8, "でる"),
    function(either(Stem, Clipped), Fixed(Stem), 7, "て"),
    function(Clipped.bit(), Fixed(Stem), 7, "で"),
    function(either(Stem, Clipped), Godan, 8, "ちゃう"),
    function(Clipped.bit(), Godan, 8, "じゃう"),
    function(PHRASE, Fixed(Noun), 6, "よう みたい べき"),
    function(either(Stem, Root) | either(Final, Noun), Fixed(Noun), 7, "そう"),
    function(FREE, Fixed(Stem), 9, "ござい"),
    function(Noun.bit(), Suru, 8, "する"),
    function(Stem.bit(), Suru, 10, "する"),
    function(Noun.bit(), Ichidan, 8, "できる 出来る"),
    // Pronouns, determiners, adverbs, conjunctions and interjections.
    function(FREE, Fixed(Noun), 9, "私 僕 俺 彼 彼女 我々 誰 何 わたし ぼく あなた だれ なに なん これ それ あれ どれ \
        ここ そこ あそこ どこ こちら そちら あちら どちら こっち そっち どっち いつ いずれ そう こう どう"),
    function(FREE, Fixed(Edge), 9, "この その あの どの こんな そんな あんな どんな あらゆる いわゆる しかし そして \
        また または ただ ただし なお および 及び あるいは つまり もしくは すなわち かつ 一方"),
    function(FREE, Fixed(Particle), 10, "とても とっても もう まだ もっと ずっと ちょっと 少し すこし かなり あまり あんまり \
        よく すぐ やはり やっぱり やっぱ きっと たぶん 多分 全然 全く まったく 結構 けっこう もちろん 勿論 ぜひ 是非 \
        なかなか ほとんど ほぼ まず つい ついつい ついに やっと ようやく いつも 時々 ときどき たまたま しばらく \
        ちょうど ちゃんと しっかり ゆっくり のんびり はっきり すっかり そろそろ どんどん だんだん ますます わざわざ \
        たくさん いっぱい だいぶ だいたい ずいぶん めっちゃ なぜ もし むしろ せっかく とりあえず とにかく さらに 更に \
        特に 既に すでに 最も 再び 必ず 初めて 改めて 極めて 決して 例えば たとえば 実は 主に 共に 常に 一番 もともと \
        元々 かつて やや いろいろ 色々 そもそも おそらく どうぞ まさに まさか なるべく わりと 割と 意外と さすが なんと たっぷり さっぱり もっぱら 沢山 中々 一応 突然 たまに"),
    function(Edge.bit(), Fixed(Edge), 9, "はい ふふ ふふふ うわ あらら そっか いいえ いえ いや ええ うん あ ああ あー あぁ え えー おお おー わあ わぁ わー \
        へえ へー へぇ うーん まあ まぁ あら でも では じゃあ だから なので ところで ちなみに なんか"),
    function(FREE, Fixed(Particle), 9, "こんにちは こんにちわ こんばんわ すいません こんばんは おはよう はじめまして 初めまして ありがとう すみません ごめん \
        よろしく 宜しく さようなら おやすみ なるほど どうも"),
    // Verbs and adjectives in kana, and those whose endings are too rare to guess.
    content(PREDICATE, Suru, 8, "する"),
    content(PREDICATE, Ichidan, 9, "いる できる"),
    content(PREDICATE, Ichidan, 11, "みる くれる あげる つける かける いれる しれる いける くる やめる たべる あける \
        はじめる まとめる あわせる みえる みつける なれる もらえる いえる あふれる"),
    content(Stem.bit() | either(Root, Noun), Ichidan, 9, "すぎる 過ぎる"),
    content(FREE, Godan, 9, "ある なる やる"),
    content(NOMINAL, Godan, 16, "わかる かかる"),
    content(PREDICATE, Godan, 11, "いう いく おく しまう もらう わかる かかる よる つく とる おる いただく くださる \
        つくる つかう おもう もつ はまる がんばる こだわる いらっしゃる おっしゃる なくなる あう かう のる わたる \
        あたる つながる もたらす すむ"),
    content(PREDICATE, Fixed(Stem), 11, "き"),
    content(FREE, Fixed(Stem), 11, "ください 下さい いたし"),
    content(PREDICATE, Fixed(Clipped), 11, "いっ"),
    content(FREE, Ichidan, 6, "見る 観る 来る 出る 寝る 着る 似る 得る 居る 煮る"),
    content(FREE, Ichidan, 10, "出来る 捨てる 建てる 立てる 育てる 当てる \
        慌てる 重ねる 訪ねる 兼ねる 尋ねる 生まれる 出かける 見つける"),
    content(FREE, Godan, 10, "頑張る 目指す 手伝う 上がる 下がる 曲がる 広がる 繋がる 盛り上がる 異なる 重なる 行なう \
        亡くなる 無くなる 落とす 死ぬ 思い出す 見つかる 向かう 出会う 目立つ 役立つ 流行る ハマる"),
    content(FREE, Adjective, 10, "ない よい すごい おいしい かわいい うれしい たのしい おもしろい うらやましい ほしい \
        うまい つらい ひどい こわい やさしい むずかしい なつかしい さみしい おかしい かっこいい ありがたい もったいない \
        きつい しんどい めんどくさい あったかい 大きい 小さい 少ない 危ない 冷たい 明るい 暖かい 温かい 細かい \
        柔らかい 素晴らしい 美味しい 面白い 可愛い"),
    content(FREE, Fixed(Final), 7, "いい 同じ 大きな 小さな いろんな 色んな"),
    // Nouns, and adjectives that inflect as nouns do.
    content(FREE, Fixed(Noun), 10, "こと もの ところ とき ため わけ はず ほう うち あと まま つもり おかげ ころ たび ほか \
        あたり みんな すべて 全て それぞれ いま きれい すてき おすすめ おしゃれ びっくり きっかけ いかが たしか さまざま \
        ほんと こども 子ども 友だち ご飯 ごはん おなか お腹 もと なか ひとり やつ いくつ 久しぶり 不思議 好き 大好き 静か 確か 豊か \
        幸せ 新た 気持ち 思い出 買い物 食べ物 飲み物 大丈夫 雰囲気 北海道 一人 二人 一部 一時 十分 今 皆 後ろ 自ら"),
    content(NOMINAL, Fixed(Noun), 8, "さん ちゃん くん たち ごと ぶり 者 性 化 家 人 員 会 社 部 長 市 県 町 村 区 都 府 \
        州 国 語 式 型 用 率 力 感 館 場 所 店 屋 線 駅 科 学 校 生 品 物 費 料 金 権 法 論 派 系 界 戦 軍 隊 団 局 省 \
        庁 党 院 室 車 機 器 書 版 賞 中 上 内 後 前 時 間 等 達 様 氏 目 数 量 製 地 点 側 的"),
    content(Number.bit(), Fixed(Noun), 2, "年 月 日 時 分 秒 人 回 歳 円 個 本 枚 匹 台 度 位 号 名 件 階 代 点 つ \
        時間 週間 年間 年代 年度 世紀 ヶ月 か月 カ月"),
    content(FREE & !NOMINAL, Fixed(Edge), 9, "第 約 各 全 新 旧 大 小 不 非 未 無 再 超 最 同 元 副 総 諸 両"),
];
