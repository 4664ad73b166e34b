use std::collections::BTreeMap;

use serde_json::json;
use wadai_corpus::{Corpus, Dialogue, Split, SplitMethod};

use crate::formats::read_named;
use crate::{assert_fails_with, read_file, read_folder};

/// Checks that no key is in two splits, and that every split has something.
#[track_caller]
fn assert_apart(corpus: &Corpus, keys: impl Fn(&Dialogue) -> Vec<String>) {
    let mut homes = BTreeMap::new();
    for split in Split::ALL {
        assert!(!corpus.split(split).is_empty(), "{split} is empty");
        for key in corpus.split(split).iter().flat_map(&keys) {
            assert_eq!(*homes.entry(key.clone()).or_insert(split), split, "{key}");
        }
    }
}

/// The tests' turns name their conversation, as in "c12 first".
fn conversations(dialogue: &Dialogue) -> Vec<String> {
    let names = dialogue.turns.iter().filter_map(|turn| Some(turn.split_once(' ')?.0));
    names.map(str::to_owned).collect()
}

fn rows(turns: impl Fn(usize) -> Vec<String>) -> Vec<String> {
    let pairs = |turns: Vec<String>| turns.windows(2).map(|pair| pair.join("\t") + "\n").collect::<Vec<_>>();
    (0..200).map(turns).flat_map(pairs).collect()
}

#[test]
fn chained_pairs_stay_together_in_any_order() {
    let mut rows = rows(|c| (0..5).map(|turn| format!("c{c} {turn}")).chain(["yes".into()]).collect());
    rows.sort_by_key(|row| Dialogue::new([row]).fingerprint());
    let corpus = read_named("chat.tsv", rows.concat(), "").unwrap();
    assert_apart(&corpus, conversations);
    assert_eq!((corpus.dialogues().len(), corpus.report().splits.chained), (1000, 1000));
}

#[test]
fn stock_turns_neither_break_a_run_of_rows_nor_join_all_runs() {
    let turns = |c| {
        ["こんにちは", "こんにちは！", &format!("c{c} a"), "yes", &format!("c{c} b"), "bye"]
            .map(String::from)
            .into()
    };
    for copies in [1, 2] {
        let corpus = read_named("chat.tsv", rows(turns).concat().repeat(copies), "").unwrap();
        assert_apart(&corpus, conversations);
        assert!(corpus.split(Split::Train).len() > 800 * copies);
    }
}

#[test]
fn a_named_thread_stays_together() {
    let rows =
        (0..600).map(|row| format!("h\tsub\tt{0}\t1\t2\tSTART EOS c{0} post\tanswer{row}\n", row % 200));
    assert_apart(&read_named("a.convos.txt", rows.collect::<String>(), "").unwrap(), conversations);
}

#[test]
fn a_conversation_saved_at_each_length_stays_together() {
    let line = |c, length| {
        json!({"turns": Vec::from_iter((0..length).map(|turn| format!("c{c} {turn}")))}).to_string() + "\n"
    };
    let lines: String =
        [2, 4, 6].into_iter().flat_map(|length| (0..200).map(move |c| line(c, length))).collect();
    assert_apart(&read_file(lines).unwrap(), conversations);
}

#[test]
fn a_dialogue_that_opens_with_stock_phrases_continues_no_other() {
    let train = r#"{"turns": ["hi", "hello", "tea?"]}
                   {"turns": ["hello", "hi", "cake?"]}"#;
    let corpus =
        read_folder(&[("train.jsonl", train), ("valid.jsonl", r#"{"turns": ["hi", "hello"]}"#)]).unwrap();
    assert_eq!(corpus.split(Split::Train).len(), 2);
}

#[test]
fn a_chain_across_given_splits_leaves_train() {
    let corpus = read_folder(&[("train.tsv", "one\ttwo\nx\ty\n"), ("valid.tsv", "two\tthree\n")]).unwrap();
    assert_eq!(corpus.split(Split::Train), [Dialogue::new(["x", "y"])]);
    assert_eq!(corpus.report().splits.dropped_from_train, 1);
}

fn chats(pairs: impl Iterator<Item = (usize, usize)>) -> String {
    let chat = |(n, (one, other))| {
        let turns = [one, other].map(|speaker| json!({"speaker": speaker, "text": format!("{n} {speaker}")}));
        json!({"turns": turns, "facts": format!("Page {}.", n % 12)}).to_string() + "\n"
    };
    pairs.enumerate().map(chat).collect()
}

fn speakers(dialogue: &Dialogue) -> Vec<String> {
    (0..2).map(|turn| dialogue.speaker(turn).unwrap().to_owned()).collect()
}

#[test]
fn separate_speakers_or_documents_are_split_with_no_loss() {
    let lines = chats((0..120).map(|n| (n % 30, 100 + n % 30)));
    let by_speaker = read_named("a.jsonl", &lines, "split_by = 'speaker'").unwrap();
    assert_apart(&by_speaker, speakers);
    let by_document = read_named("a.jsonl", &lines, "split_by = 'document'").unwrap();
    assert_apart(&by_document, |dialogue| dialogue.facts.passages().to_vec());
    assert_eq!((by_speaker.dialogues().len(), by_document.dialogues().len()), (120, 120));
}

#[test]
fn connected_speakers_are_cut_apart_and_the_loss_is_counted() {
    let everyone_with_everyone = (0..60).flat_map(|one| (0..one).map(move |other| (one, other)));
    let corpus = read_named("a.jsonl", chats(everyone_with_everyone), "split_by = 'speaker'").unwrap();
    assert_apart(&corpus, speakers);
    assert_eq!(corpus.dialogues().len() + corpus.report().splits.straddling, 1770);
    assert!(corpus.split(Split::Train).len() >= 1770 * 7 / 10);
}

#[test]
fn a_speaker_in_every_dialogue_must_be_the_replier() {
    let lines = chats((1..100).map(|customer| (customer, 0)));
    assert_fails_with(read_named("a.jsonl", &lines, "split_by = 'speaker'"), "nothing to hold out");
    let corpus = read_named("a.jsonl", &lines, "split_by = 'speaker'\nreply_as = '0'").unwrap();
    assert_apart(&corpus, |dialogue| speakers(dialogue)[..1].to_vec());
    assert_fails_with(read_named("a.tsv", "a b\tc d\n", "split_by = 'speaker'"), "these have none");
}

#[test]
fn given_splits_are_set_aside_only_if_they_share_what_must_be_apart() {
    let files = crate::folder(&[
        ("train.jsonl", chats((0..24).map(|n| (n, 50 + n)))),
        ("valid.jsonl", chats((30..35).map(|n| (n, 50 + n)))),
    ]);
    let read = |options| Corpus::read_with(files.path(), &toml::from_str(options).unwrap()).unwrap();
    assert_eq!(read("split_by = 'speaker'").report().splits.method, SplitMethod::Given);
    let corpus = read("split_by = 'document'");
    assert_apart(&corpus, |dialogue| dialogue.facts.passages().to_vec());
    assert_eq!(corpus.report().splits.resplit, 29);
}
