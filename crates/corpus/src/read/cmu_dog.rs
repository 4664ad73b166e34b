//! CMU_DoG (Zhou, Prabhumoye and Black, 2018): conversations about films, each with the film's article.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::folder::split_named_by;
use super::{Collector, Encoding, Probe, Reader, Record, Turn, files};
use crate::{Document, Error, Result, Split};

const CONVERSATIONS: &str = "Conversations";
const ARTICLES: &str = "WikiData";

pub(super) struct CmuDog;

impl Reader for CmuDog {
    /// Either folder is enough, so that the other one is reported as missing.
    fn recognises(&self, probe: &Probe) -> bool {
        [CONVERSATIONS, ARTICLES].iter().any(|folder| probe.path.join(folder).is_dir())
    }

    fn reads_folders(&self) -> bool {
        true
    }

    fn read(&self, path: &Path, _: Option<Split>, collector: &mut Collector) -> Result<()> {
        let encoding = collector.options.encoding;
        let articles = read_articles(&collector.json_files(&path.join(ARTICLES))?, encoding)?;
        for folder in files::entries(&path.join(CONVERSATIONS))? {
            let Some(split) = split_named_by(&folder).filter(|_| folder.is_dir()) else {
                collector.ignore_file(&folder);
                continue;
            };
            let paths = collector.json_files(&folder)?;
            let records: Vec<_> =
                paths.par_iter().map(|path| read_conversation(path, &articles, encoding)).collect();
            for record in records {
                collector.add(Some(split), record?);
            }
        }
        Ok(())
    }
}

#[derive(Deserialize)]
struct Conversation {
    history: Vec<Utterance>,
    #[serde(rename = "wikiDocumentIdx")]
    article: u64,
}

#[derive(Deserialize)]
struct Utterance {
    uid: String,
    text: String,
}

#[derive(Deserialize)]
struct Article {
    #[serde(rename = "wikiDocumentIdx")]
    index: u64,
    #[serde(rename = "0")]
    overview: Overview,
    #[serde(rename = "1")]
    first_scene: String,
    #[serde(rename = "2")]
    second_scene: String,
    #[serde(rename = "3")]
    third_scene: String,
}

#[derive(Deserialize)]
struct Overview {
    #[serde(rename = "movieName")]
    name: String,
    year: String,
    director: String,
    genre: String,
    introduction: String,
    cast: Vec<String>,
    critical_response: Vec<String>,
    rating: Vec<String>,
}

impl Article {
    /// The whole article. Fields of a word or two become sentences, so that a question can match them.
    fn into_document(self) -> Document {
        let Overview { name, year, director, genre, introduction, cast, critical_response, rating } =
            self.overview;
        let opening = [
            introduction,
            format!("{name} came out in the year {year}."),
            format!("The director is {director}."),
            format!("The genre is {genre}."),
        ];
        let scenes = [self.first_scene, self.second_scene, self.third_scene];
        Document::new(opening.into_iter().chain(cast).chain(critical_response).chain(rating).chain(scenes))
    }
}

fn read_articles(paths: &[PathBuf], encoding: Option<Encoding>) -> Result<FxHashMap<u64, Document>> {
    let mut articles = FxHashMap::default();
    for path in paths {
        let article: Article = files::json(path, encoding, files::MAX_RECORD_BYTES)?;
        let index = article.index;
        if articles.insert(index, article.into_document()).is_some() {
            return Err(Error::layout(path, format!("another article has wikiDocumentIdx {index} too")));
        }
    }
    Ok(articles)
}

fn read_conversation(
    path: &Path,
    articles: &FxHashMap<u64, Document>,
    encoding: Option<Encoding>,
) -> Result<Record> {
    let Conversation { history, article } = files::json(path, encoding, files::MAX_RECORD_BYTES)?;
    let facts = articles.get(&article).ok_or_else(|| {
        Error::layout(path, format!("no article in {ARTICLES} has wikiDocumentIdx {article}"))
    })?;
    Ok(Record {
        id: path.file_stem().map(|stem| stem.to_string_lossy().into_owned()),
        turns: history.into_iter().map(|Utterance { uid, text }| Turn::new(Some(uid), text)).collect(),
        facts: facts.clone(),
        ..Record::default()
    })
}
