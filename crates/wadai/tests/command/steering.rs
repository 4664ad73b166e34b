//! `pmi-drifter`, steering, explanations and `wadai chat`.

use serde_json::{Value, json};

use crate::support::{Folder, text};

const SMALL: &str =
    "hidden = 24\ntopics.dimension = 32\ntraining = { epochs = 3, batch_size = 32, learning_rate = 0.01 }";
const FACT: &str = "Visitors come to the Zorblax Observatory for the aurora.";

/// With `prompts.jsonl` from the test split, and a `pmi-drifter` in `run` that has learnt to copy.
fn trained() -> Folder {
    let folder = Folder::new();
    folder.write("small.toml", SMALL);
    folder.stdout("train data.jsonl --config small.toml --model pmi-drifter --out run");
    folder.stdout("compare data.jsonl --config small.toml --out out --export");
    folder
}

fn replies(folder: &Folder, options: &str) -> Vec<Value> {
    let lines = folder.stdout(format!("reply run out/prompts.jsonl --json {options}").trim());
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn list<'a>(reply: &'a Value, key: &str) -> &'a [Value] {
    reply[key].as_array().unwrap()
}

/// One run serves them all, since training it takes most of the time.
#[test]
fn a_trained_pmi_drifter() {
    let folder = trained();
    drifts_as_often_as_it_is_told(&folder);
    says_and_avoids_the_words_given(&folder);
    boosts_a_phrase_and_lists_alternatives(&folder);
    explains_every_word(&folder);
    chats(&folder);
}

fn boosts_a_phrase_and_lists_alternatives(folder: &Folder) {
    let reply =
        |options: &str| folder.succeed(&format!("reply run --decode {options}"), "Where is the aurora?").0;
    assert!(
        !reply("greedy").contains("violin")
            && reply("greedy --boost violin=50").matches("violin").count() == 1
    );
    assert!(reply("greedy --boost violin?=50,the=-1").contains("violin?"));
    folder.assert_fails("reply run --boost violin", "WORD=NUMBER");

    let (best, three) = (reply("beam"), reply("beam --n-best 3"));
    let mut three = Vec::from_iter(three.trim_end().split('\t'));
    assert_eq!(three[0], best.trim_end());
    three.dedup();
    assert_eq!(three.len(), 3);
    let drawn: Value = serde_json::from_str(&reply("top-k --n-best 4 --json")).unwrap();
    assert_eq!([list(&drawn, "replies").len(), list(&drawn, "log_probs").len()], [4, 4]);
}

fn drifts_as_often_as_it_is_told(folder: &Folder) {
    let share = |options: &str| {
        let replies = Vec::from_iter(
            replies(folder, options).into_iter().filter(|r| !list(r, "drift_words").is_empty()),
        );
        let drifts = |reply: &&Value| {
            list(reply, "words").iter().any(|word| list(reply, "drift_words").contains(word))
        };
        replies.iter().filter(drifts).count() as f64 / replies.len() as f64
    };
    assert_eq!(
        ["--drift never --samples 2", "--drift ALWAYS --samples 2", "--drift 1 --decode beam"].map(share),
        [0., 1., 1.]
    );
    assert!((share("--drift 0.7 --decode greedy") - 0.7).abs() < 0.1);
}

fn says_and_avoids_the_words_given(folder: &Folder) {
    let count = |options: &str, phrase: &str| {
        let replies = replies(folder, &format!("--decode top-k {options}"));
        let holds = |reply: &&Value| list(reply, "words").contains(&json!(phrase));
        [replies.iter().filter(holds).count(), replies.len()]
    };
    let ([some, all], [none, _]) = (count("", "the"), count("--avoid The,zzz", "the"));
    assert!(some > 0 && none == 0);
    assert_eq!(count("--towards Otter,violin --max-length 60", "otter"), [all, all]);
    let ends_at_it = |reply: &Value| list(reply, "words").iter().rev().skip(1).all(|word| word != "the");
    assert!(replies(folder, "--decode top-k --stop the").iter().all(ends_at_it));
    folder.assert_fails("reply run --towards otter --avoid Otter", "both wished for and avoided");
    let hopeless = folder
        .succeed("reply run --towards otter --no-context-ngram 1 --max-length 99 --json", "the otter")
        .0;
    assert!(list(&serde_json::from_str(&hopeless).unwrap(), "words").len() < 60, "{hopeless}");
    folder.assert_fails("reply run --towards zzz", "\"zzz\": it has no such word");
    folder.assert_fails("reply run --drift 2", "auto, never, always or a share");
}

fn explains_every_word(folder: &Folder) {
    let (mut kinds, replies) = (Vec::new(), replies(folder, "--drift 0.5"));
    assert_eq!(
        folder.stdout("reply run out/prompts.jsonl --drift 0.5"),
        String::from_iter(replies.iter().map(|r| format!("{}\n", r["reply"].as_str().unwrap())))
    );
    for reply in &replies {
        let origins = list(reply, "origins");
        assert_eq!(
            String::from_iter(origins.iter().map(|said| said["text"].as_str().unwrap())),
            reply["reply"]
        );
        assert!((0.0..=1.).contains(&reply["drift_probability"].as_f64().unwrap()));
        for (said, word) in origins.iter().zip(list(reply, "words")) {
            let is_there = match said["origin"].as_str().unwrap() {
                "fact" => reply["facts"][said["fact"].as_u64().unwrap() as usize]
                    .as_str()
                    .unwrap()
                    .contains(word.as_str().unwrap()),
                "drift" => list(reply, "drift_words").contains(word) && said["from"] != "",
                _ => true,
            };
            assert!(is_there, "{said} in {reply}");
            kinds.push(said["origin"].as_str().unwrap());
        }
    }
    assert!(["vocabulary", "context", "fact", "drift"].iter().all(|kind| kinds.contains(kind)));
}

fn chats(folder: &Folder) {
    folder.write("facts.md", format!("# Places\n\n{FACT}"));
    let (chat, ask) = ("chat run --facts facts.md --decode beam", "Where can I observe the aurora?");
    let (said, notes) = folder.succeed(
        chat,
        &format!("\u{feff}/why\n{ask}\n\n/why\n/drift sometimes\n/drift always\n/nonsense\n/quit\nignored\n"),
    );
    assert!(said.contains("zorblax: copied from fact 1") && !said.contains('\x1b'), "{said}");
    for note in ["no reply yet", "not \"sometimes\"", "drift is always", "/reset"] {
        assert!(notes.contains(note), "{notes}");
    }

    // The second reply is to the whole conversation, and after /reset to the turn alone.
    let lines = folder.succeed(chat, &format!("{ask}\nI love the violin.\n/reset\n{ask}\n")).0;
    let lines = Vec::from_iter(lines.lines());
    let whole = json!({"turns": [ask, lines[0], "I love the violin."]}).to_string();
    assert_eq!(
        [lines[1], lines[2]],
        [folder.succeed(&chat.replace("chat", "reply"), &whole).0.trim_end(), lines[0]]
    );

    let coloured = |no_colour: &str| {
        let mut command = assert_cmd::Command::from_std(folder.command(chat));
        command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_colour).write_stdin(ask);
        text(command.output().unwrap().stdout).contains("\x1b[32m")
    };
    assert_eq!([coloured(""), coloured("1")], [true, false]);
}

#[test]
fn a_model_is_not_asked_for_what_it_lacks() {
    let folder = Folder::new();
    folder.stdout("train data.jsonl --config tiny.toml --model pgn --out run");
    folder.assert_fails("chat run --drift always", "pgn has no drift words");
    folder.assert_fails("reply run --decode specific", "pgn has no PMI lexicon");
    folder.assert_fails("reply run --samples 3", "--samples needs --decode mbr or specific");
    for options in ["--decode specific --specificity 0", "--decode mbr", "--decode beam --beams 4 --groups 2"]
    {
        assert_eq!(folder.succeed(&format!("reply run {options}"), "hello").0.lines().count(), 1);
    }
}

#[test]
fn fresh_words_and_blocking_stop_repeats() {
    let folder = Folder::with_run();
    let repeats = |options: &str| {
        let reply = folder
            .succeed(
                &format!("reply run --decode greedy --no-repeat-ngram 0 --min-length 8 {options}"),
                "violin violin",
            )
            .0;
        reply.matches("violin").count()
    };
    assert!(repeats("--fresh-words false") > 1);
    assert_eq!(["--fresh-words true", "--no-context-ngram 1"].map(repeats), [1, 0]);
}
