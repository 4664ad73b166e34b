//! From examples to a language model's replies.

use std::path::Path;

use rayon::prelude::*;
use wadai_corpus::{Dialogue, Example, WordId};
use wadai_decode::{Hypothesis, Prompt, Scored, SpecialTokens, StopSequences, TokenId, search};
use wadai_models::Sample;
use wadai_pretrained::{LanguageModel, WordBonus, files};

use super::PretrainedSettings;
use super::prompt::{Scene, one_line};
use super::rules::Rules;
use super::settings::resolved;
use crate::prepare::Preparer;
use crate::rerank::{Candidate, Written};
use crate::{Decoding, Drift, Error, Result, hub};

/// More would be no faster, and each holds megabytes of keys and values.
const PROMPTS_AT_ONCE: usize = 16;

/// Opens a folder, `hf:owner/name`, or a bare `owner/name` that is no folder. From the [hub](crate::hub), no
/// weights are fetched for a model that could not be run.
pub fn load_language_model(name: impl AsRef<Path>) -> Result<LanguageModel> {
    let name = resolved(name.as_ref(), Path::new(""));
    let folder = hub::folder_if(&name, &files::ALL, &|folder| files::check_architecture(folder).is_ok())?;
    LanguageModel::load(folder).map_err(blame(&name))
}

fn blame(name: &Path) -> impl Fn(wadai_pretrained::Error) -> Error {
    move |cause| Error::LanguageModel { name: name.into(), cause: Box::new(cause) }
}

pub(crate) struct Pretrained {
    model: LanguageModel,
    settings: PretrainedSettings,
    /// A reply is one line, so a line feed ends it too.
    end: Vec<TokenId>,
    /// So does any other token that holds one, but its text before the line feed is kept.
    line_ends: StopSequences,
}

/// An example, made ready for the search.
struct Request<'a> {
    prompt: Vec<TokenId>,
    conversation: Vec<TokenId>,
    bonus: WordBonus<'a>,
    seed: u64,
}

type Spoken<T> = wadai_pretrained::Result<T>;

impl Pretrained {
    pub fn load(settings: &PretrainedSettings) -> Result<Self> {
        let model = load_language_model(&settings.model)?;
        let (blank, others): (Vec<_>, Vec<_>) = model
            .tokenizer()
            .tokens_with('\n')
            .into_iter()
            .partition(|(_, text)| text.trim_start_matches([' ', '\r']).starts_with('\n'));
        let end =
            blank.iter().map(|&(token, _)| token).chain(model.special_tokens().end.iter().copied()).collect();
        let line_ends = StopSequences(others.iter().map(|&(token, _)| vec![token]).collect());
        Ok(Self { model, settings: settings.clone(), end, line_ends })
    }

    /// Each example's candidates. The examples were made from `dialogues`.
    pub fn reply(
        &self,
        preparer: &Preparer,
        dialogues: &[Dialogue],
        examples: &[Example],
        decoding: &Decoding,
    ) -> Result<Vec<Vec<Candidate>>> {
        let batches = examples
            .chunks(PROMPTS_AT_ONCE)
            .map(|examples| self.batch(preparer, dialogues, examples, decoding));
        Ok(batches.collect::<Spoken<Vec<_>>>().map_err(blame(&self.settings.model))?.concat())
    }

    /// Each reply's log-likelihood and its number of tokens, with no bonus and no words in the prompt.
    pub fn likelihoods(
        &self,
        preparer: &Preparer,
        dialogues: &[Dialogue],
        examples: &[Example],
        replies: &[&str],
    ) -> Result<Vec<(f64, usize)>> {
        let tokenizer = self.model.tokenizer();
        let space = if tokenizer.has_chat_template() { "" } else { " " };
        let score = |(example, reply): (&Example, &&str)| {
            let scene = Scene::new(&preparer.encoder, tokenizer, &dialogues[example.dialogue()], example);
            let reply = tokenizer.encode_continuation(&format!("{space}{reply}"))?;
            let scores = self.model.score(&[(&self.prompt(scene, &[], reply.len())?, &reply)])?.concat();
            Ok((scores.iter().copied().map(f64::from).sum(), scores.len()))
        };
        examples.iter().zip(replies).map(score).collect::<Spoken<_>>().map_err(blame(&self.settings.model))
    }

    fn batch(
        &self,
        preparer: &Preparer,
        dialogues: &[Dialogue],
        examples: &[Example],
        decoding: &Decoding,
    ) -> Spoken<Vec<Vec<Candidate>>> {
        let request =
            |example: &Example| self.request(preparer, &dialogues[example.dialogue()], example, decoding);
        let requests = examples.par_iter().map(request).collect::<Spoken<Vec<_>>>()?;
        let rules = Rules::new(&decoding.steering, preparer, self.model.tokenizer(), &self.end)?;
        // With no prefix, the limits on repeats count the reply alone, as they do for every other model.
        let prompts = requests.iter().map(|Request { seed, conversation, bonus, .. }| Prompt {
            seed: *seed,
            prefix: &[],
            context: conversation,
            constraints: vec![&rules, bonus, &self.line_ends],
        });
        let texts = Vec::from_iter(requests.iter().map(|request| &request.prompt[..]));
        let mut session = self.model.read(&texts, decoding.search.max_length)?;
        let special = SpecialTokens { end: &self.end, banned: &[] };
        let found = search(&mut session, &decoding.search, special, &Vec::from_iter(prompts))?;
        let list = |(example, list): (_, Vec<_>)| {
            list.iter().map(|hypothesis| self.candidate(preparer, example, hypothesis)).collect()
        };
        examples.iter().zip(found).map(list).collect()
    }

    fn request(
        &self,
        preparer: &Preparer,
        dialogue: &Dialogue,
        example: &Example,
        decoding: &Decoding,
    ) -> Spoken<Request<'_>> {
        let tokenizer = self.model.tokenizer();
        let scene = Scene::new(&preparer.encoder, tokenizer, dialogue, example);
        let (mut words, mut named) = (self.words(preparer, example, decoding.steering.drift), Vec::new());
        if self.settings.words_in_prompt {
            named.extend(words.drain(..).filter(|&(_, bonus)| bonus > 0.).map(|(word, _)| word));
        }
        words.extend(decoding.steering.boost.iter().map(|(phrase, &bonus)| (phrase.as_str(), bonus)));
        Ok(Request {
            conversation: tokenizer.encode_continuation(&format!(" {}", scene.turns.join(" ")))?,
            prompt: self.prompt(scene, &named, decoding.search.max_length)?,
            bonus: tokenizer.word_bonus(words)?,
            seed: Sample::from(example).seed(decoding.seed).0,
        })
    }

    /// As much of `scene` as leaves room for a reply of this `length`.
    fn prompt(&self, mut scene: Scene, words: &[&str], length: usize) -> Spoken<Vec<TokenId>> {
        loop {
            let prompt = scene.prompt(self.model.tokenizer(), &self.settings.instructions, words)?;
            if prompt.len().saturating_add(length) <= self.model.context_length() || !scene.shorten() {
                return Ok(prompt);
            }
        }
    }

    /// The words to steer towards, each once, with their bonuses.
    fn words<'a>(&self, preparer: &'a Preparer, example: &'a Example, drift: Drift) -> Vec<(&'a str, f32)> {
        let PretrainedSettings { lexicon_bonus, neighbour_bonus, topic_bonus, .. } = self.settings;
        let (topics, scale) =
            (preparer.topics(example, None), if let Drift::Share(share) = drift { 2. * share } else { 1. });
        let kinds = [
            (&topics.context.drift_words, lexicon_bonus),
            (&topics.facts.drift_words, neighbour_bonus),
            (&topics.context.topic_words, topic_bonus),
            (&topics.facts.topic_words, topic_bonus),
        ];
        let mut words: Vec<(&str, f32)> = Vec::new();
        for (ids, bonus) in kinds.into_iter().filter(|(_, bonus)| scale * bonus != 0.) {
            for word in ids.iter().filter_map(|&id| example.word(id, preparer.encoder.vocabulary())) {
                if words.iter().all(|&(other, _)| other != word) {
                    words.push((word, scale * bonus));
                }
            }
        }
        words
    }

    fn candidate(
        &self,
        preparer: &Preparer,
        example: &Example,
        hypothesis: &Hypothesis,
    ) -> Spoken<Candidate> {
        let Hypothesis { tokens, steps, log_prob, ended, .. } = hypothesis;
        let text = self.model.tokenizer().decode(tokens)?;
        let line = one_line(text.trim_start().lines().next().unwrap_or_default());
        let text = line.trim_end_matches([' ', char::REPLACEMENT_CHARACTER]).to_owned();
        let id = |word: &String| example.id(word, preparer.encoder.vocabulary()).unwrap_or(WordId::UNK);
        let words = preparer.encoder.tokenizer().tokenize(&text).iter().map(id).collect();
        let (forward, written) =
            (Scored { log_prob: *log_prob, tokens: *steps }, Written { text, ended: *ended });
        Ok(Candidate { words, forward, backward: None, specificity: 0., written: Some(written) })
    }
}
