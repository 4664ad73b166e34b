//! What ends each command's help.

macro_rules! examples {
    ($($name:ident: $($line:literal)+;)+) => {
        $(pub const $name: &str = concat!("Examples:", $("\n  ", $line),+);)+
    };
}

examples! {
    WADAI:
        "wadai train dialogues.csv --out run"
        "wadai chat run"
        "wadai eval run\n\nExit codes: 0 done, or the reader of the output left; 1 failed; 2 a wrong option; 130 interrupted";
    TRAIN:
        "wadai train dialogues.csv --out run"
        "wadai train dialogues.jsonl --out run --model pmi-drifter --facts facts.md --resume"
        "wadai train few.csv --from run --out tuned";
    REPLY:
        "echo Seen Jaws | wadai reply run"
        "wadai reply run prompts.txt --decode beam --beams 5 --json"
        "wadai reply hf:owner/name prompts.txt";
    CHAT:
        "wadai chat run"
        "wadai chat run --facts facts.md --drift always";
    EVAL:
        "wadai eval run --split valid"
        "wadai eval run other.csv --json";
    EXPORT:
        "wadai export run --out shared";
    SCORE:
        "wadai score replies.txt --ref references.txt"
        "wadai score replies.txt --ref references.txt --metrics bleu,dist --against baseline.txt";
    COMPARE:
        "wadai compare dialogues.csv --out comparison --models s2s,topic-drifter"
        "wadai compare dialogues.csv --out comparison --models topic-drifter --sweep topics.neighbours=1,3,5";
    RATE:
        "wadai rate sheet comparison --out sheet.xlsx"
        "wadai rate read comparison first.xlsx second.xlsx";
    RATE_SHEET:
        "wadai rate sheet comparison --examples 50 --out sheet.xlsx";
    RATE_READ:
        "wadai rate read comparison first.xlsx second.xlsx";
    INSPECT:
        "wadai inspect dialogues.csv"
        "wadai inspect log.xlsx --columns utterance=Guest,reply=Host";
    NEIGHBOURS:
        "wadai neighbours run batman"
        "wadai neighbours glove.txt batman -n 5"
        "wadai neighbours hf:owner/name/vectors.txt batman";
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use crate::Arguments;

    #[test]
    fn every_command_has_examples_that_parse() {
        let mut commands = vec![Arguments::command()];
        while let Some(command) = commands.pop() {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let examples =
                Vec::from_iter(help.lines().filter_map(|line| Some(&line[line.find("wadai ")?..])));
            assert!(!examples.is_empty(), "{} has none", command.get_name());
            for example in examples {
                assert!(example.contains(command.get_name()), "{example}");
                Arguments::try_parse_from(example.split(' '))
                    .unwrap_or_else(|error| panic!("{example}: {error}"));
            }
            commands.extend(command.get_subcommands().cloned());
        }
    }
}
