//! The arithmetic of ratings. Each line of standard input is a judgement, `RATER ITEM SYSTEM SCORE`, the
//! first three as whole numbers. Prints each system's mean, its difference from the first, and the raters'
//! agreement.

use std::collections::BTreeSet;
use std::error::Error;
use std::io;

use serde_json::json;
use wadai_metrics::{Judgement, Ratings};

fn parse(line: &str) -> Result<Judgement, Box<dyn Error>> {
    let [rater, item, system, score] = line.split_whitespace().collect::<Vec<_>>()[..] else {
        return Err("a judgement has four fields".into());
    };
    Ok(Judgement {
        rater: rater.parse()?,
        item: item.parse()?,
        system: system.parse()?,
        score: score.parse()?,
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut judgements = Vec::new();
    for (number, line) in (1..).zip(io::stdin().lines()) {
        judgements.push(parse(&line?).map_err(|cause| format!("line {number}: {cause}"))?);
    }
    let systems = BTreeSet::from_iter(judgements.iter().map(|judgement| judgement.system));
    let first = *systems.first().ok_or("there are no judgements")?;
    let ratings = Ratings::new(judgements)?;

    let row = |&system: &usize| {
        let (mean, difference) = (ratings.mean(system), ratings.difference(system, first));
        json!({"system": system, "mean": mean, "difference": difference})
    };
    println!(
        "{}",
        json!({"systems": Vec::from_iter(systems.iter().map(row)), "agreement": ratings.agreement()})
    );
    Ok(())
}
