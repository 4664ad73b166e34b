//! The words whose class cannot be told from their shape. The lists are model-written, from grammar.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// As much of a word's part of speech as telling content words apart needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    /// A noun, name, adjective or verb: any word not known to be something else.
    Open,
    /// An irregular past participle.
    Participle,
    /// A verb that often follows an emphatic "do".
    PlainVerb,
    /// A pronoun that can only be a subject, or mostly is.
    Subject,
    /// An article or a possessive: a noun phrase follows.
    Article,
    /// A modal, or a negated auxiliary: a verb follows.
    Modal,
    Be,
    Have,
    Do,
    Adverb,
    Number,
    /// Any other pronoun, determiner, preposition, conjunction or interjection.
    Function,
    /// Punctuation, a symbol, an address, or the edge of the text.
    Mark,
}

const LISTS: [(Class, &str); 16] = [
    (Class::Subject, "i you he she we they u ya who"),
    (Class::Article, "a an the my your his its our their ur every"),
    (
        Class::Modal,
        "can could may might must shall should will would ought cannot can't cant couldn't couldnt won't wont \
         wouldn't wouldnt shouldn't shouldnt mustn't shan't don't dont doesn't doesnt didn't didnt 'll 'd \
         i'll you'll he'll she'll it'll we'll they'll that'll there'll this'll who'll i'd you'd he'd she'd \
         it'd we'd they'd that'd there'd who'd how'd what'd where'd why'd youll theyll youd theyd",
    ),
    (
        Class::Be,
        "be am is are was were been being isn't isnt aren't arent wasn't wasnt weren't werent ain't aint",
    ),
    (Class::Have, "have has had having"),
    (Class::Do, "do does did"),
    (
        Class::Number,
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
         sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred \
         thousand million billion trillion ii iii iv vi vii viii",
    ),
    // Pronouns and determiners.
    (
        Class::Function,
        "me him her it us them mine yours hers ours theirs myself yourself himself herself itself oneself \
         ourselves yourselves themselves this that these those what which whom whose whatever whichever \
         whoever someone somebody something anyone anybody anything everyone everybody everything nobody \
         noone nothing none all any some no each both either neither another there em y'all yall",
    ),
    // Contractions, and their spellings in chat.
    (
        Class::Function,
        "'s 're 've 'm s m ve ll re i'm im i've ive you're youre you've youve he's hes she's shes it's we're \
         we've weve they're theyre they've theyve that's thats there's theres here's heres what's whats \
         what're what've who's whos who've who're where's wheres when's why's how's hows let's haven't havent \
         hasn't hasnt hadn't hadnt could've would've should've might've must've r n",
    ),
    // Prepositions and conjunctions.
    (
        Class::Function,
        "aboard about above across after against along alongside amid among amongst around as at atop before \
         behind below beneath beside besides between beyond by despite down during except for from in inside \
         into like near of off on onto out outside over per since than through throughout thru till til to \
         toward towards under underneath unlike until unto up upon versus vs v via with within without w and \
         or but nor plus because cause cuz coz bc although though tho if unless whereas whether while whilst \
         etc",
    ),
    // Interjections.
    (
        Class::Function,
        "yes yeah yea yep yup yah nope nah ok okay k oh ooh ohh ah ahh aw aww eh er uh um umm huh hm hmm hmmm \
         mm mmm wow whoa woah oops ouch ugh yay alas gosh gee geez hi hello hey hiya howdy yo bye goodbye \
         please pls plz lol lmao rofl omg btw imo imho tbh idk fyi ha hah haha hahaha hehe heh thx xd alright",
    ),
    // Adverbs that do not end in -ly.
    (
        Class::Adverb,
        "not n't never ever always often sometimes seldom again already also too very quite rather so just \
         even still yet now then here when where why how whenever wherever however therefore thus hence \
         instead otherwise anyway anyways anyhow anymore somehow somewhat somewhere anywhere everywhere \
         nowhere elsewhere perhaps maybe almost soon ago away apart aside ahead abroad together alone else \
         once twice indeed meanwhile moreover furthermore nevertheless nonetheless regardless afterwards \
         afterward beforehand forever forth forward backwards upstairs downstairs overseas overall altogether \
         thereby therein thereof thereafter whereby hereby herein nowadays someday sometime later earlier \
         sooner further far well back pretty asap kinda sorta e.g. i.e. prob",
    ),
    // Adjectives, nouns and verbs that end in -ly.
    (
        Class::Open,
        "ally anomaly apply assembly belly bubbly bully burly butterfly chilly comply costly cowardly cuddly \
         curly daily deadly dragonfly early elderly family firefly fly friendly ghastly ghostly gully heavenly \
         hilly holy homely imply jelly jolly likely lively lonely lovely manly melancholy monopoly monthly \
         multiply oily orderly quarterly rally rely reply scholarly silly sly smelly supply tally timely ugly \
         unfriendly unlikely unruly weekly wily woolly worldly yearly",
    ),
    // Names that end in -ly.
    (
        Class::Open,
        "beverly billy carly connolly dolly elly emily holly italy july kelly kimberly lilly lily molly nelly \
         philly polly reilly sally shelly sicily sully wally willy",
    ),
    (
        Class::Participle,
        "been begun bent bought bred brought built caught come cost cut dealt done drawn drunk fed felt fought \
         found gone got grown heard held hit hung hurt kept known laid left let lost made meant met paid put \
         quit read run said sat sent set shot shown shut slept sold sought spent spread stood struck stuck \
         sung taught thought thrown told torn understood won worn become blown flown sworn led",
    ),
    (
        Class::PlainVerb,
        "agree appreciate believe enjoy feel find get go hate hope know look love make mean need prefer recall \
         recommend remember say see seem sound take tend think understand want watch wish wonder",
    ),
];

/// A word in two lists has the class of the first.
static CLASSES: LazyLock<FxHashMap<&str, Class>> = LazyLock::new(|| {
    LISTS
        .iter()
        .rev()
        .flat_map(|&(class, words)| words.split_whitespace().map(move |word| (word, class)))
        .collect()
});

/// The class that a word has when nothing around it says otherwise.
pub(super) fn class_of(word: &str) -> Class {
    if let Some(&class) = CLASSES.get(word) {
        class
    } else if !word.starts_with(char::is_alphanumeric)
        || word.contains(['/', '@'])
        || word.starts_with("www.")
    {
        Class::Mark
    } else if !word.contains(char::is_alphabetic) {
        Class::Number
    } else if word.ends_with("ly") {
        Class::Adverb
    } else {
        Class::Open
    }
}
