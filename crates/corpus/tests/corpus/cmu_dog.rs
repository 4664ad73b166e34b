use serde_json::json;
use wadai_corpus::Split;

use crate::{assert_fails_with, read_folder};

fn article() -> (&'static str, String) {
    let overview = json!({
        "movieName": "Tin Harbour", "year": "1999", "director": "Ada Voss", "genre": "comedy",
        "introduction": "A film about boats.", "cast": ["Bo Lind as Skipper"],
        "critical_response": ["Seaworthy."], "rating": ["Critics: 8/10"],
    });
    let article =
        json!({"0": overview, "1": "They sail.", "2": "They sink.", "3": "They swim.", "wikiDocumentIdx": 4});
    ("WikiData/Tin_Harbour.json", article.to_string())
}

fn conversation(article: u32, opening: &str) -> String {
    let turns = [("user1", opening), ("user1", "Anyone?"), ("user2", " "), ("user2", "Hello.")];
    let history = turns.map(|(uid, text)| json!({"uid": uid, "text": text, "docIdx": 0}));
    json!({"history": history, "wikiDocumentIdx": article, "status": true}).to_string()
}

#[test]
fn conversations_get_their_whole_article_and_lose_their_overlap() {
    let corpus = read_folder(&[
        article(),
        ("Conversations/train/a.json", conversation(4, "Hi.")),
        ("Conversations/train/b.json", conversation(4, "Hey.")),
        ("Conversations/valid/c.json", conversation(4, "Hey.")),
    ])
    .unwrap();
    assert_eq!((corpus.format().name(), corpus.report().splits.dropped_from_train), ("cmu-dog", 1));
    let [dialogue] = corpus.split(Split::Train) else { panic!("b.json repeats c.json") };
    assert_eq!(dialogue.id.as_deref(), Some("a"));
    assert_eq!(dialogue.turns, ["Hi. Anyone?", "Hello."]);
    let facts = dialogue.facts.passages().join(" ");
    for part in [
        "Tin Harbour",
        "1999",
        "Ada Voss",
        "comedy",
        "boats",
        "Skipper",
        "Seaworthy",
        "8/10",
        "sail",
        "sink",
        "swim",
    ] {
        assert!(facts.contains(part), "{part}");
    }
}

#[test]
fn a_broken_folder_is_explained() {
    let path = "Conversations/train/a.json";
    assert_fails_with(read_folder(&[(path, conversation(4, "Hi."))]), "WikiData: ");
    assert_fails_with(read_folder(&[article(), (path, conversation(5, "Hi."))]), "has wikiDocumentIdx 5");
    assert_fails_with(
        read_folder(&[article(), (path, "{\n}".to_owned())]),
        "a.json:2: missing field `history`",
    );
}
