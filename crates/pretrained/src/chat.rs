//! A conversation as the text that a model was tuned on.

use std::collections::BTreeMap;
use std::path::Path;

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, ErrorKind, Value, context};
use serde::Deserialize;

use crate::{Error, Result, files};

/// One message of a conversation.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(tag = "role", content = "content", rename_all = "lowercase")]
pub enum Message {
    /// Instructions, before the first turn.
    System(String),
    /// The user's turn.
    User(String),
    /// The model's turn.
    Assistant(String),
}

impl From<&Message> for Value {
    fn from(message: &Message) -> Self {
        let (role, content) = match message {
            Message::System(content) => ("system", content),
            Message::User(content) => ("user", content),
            Message::Assistant(content) => ("assistant", content),
        };
        context! { role, content => content.as_str() }
    }
}

pub(crate) struct ChatTemplate {
    source: String,
    /// `bos_token` and the like.
    variables: BTreeMap<String, String>,
}

impl ChatTemplate {
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let config = files::optional(files::json(&folder.join(files::TOKENIZER_CONFIG)))?;
        let config: BTreeMap<String, serde_json::Value> = config.unwrap_or_default();
        // A token is its text, or an object that holds it. A template is its text, or the default of a list.
        let token = |(key, value): (&String, &serde_json::Value)| {
            let text = value.as_str().or(value["content"].as_str()).filter(|_| key.ends_with("_token"))?;
            Some((key.clone(), text.into()))
        };
        let within = config.get("chat_template").and_then(|value| {
            let default =
                || value.as_array()?.iter().find(|named| named["name"] == "default")?["template"].as_str();
            value.as_str().or_else(default).map(String::from)
        });
        let source = files::optional(files::text(&folder.join(files::CHAT_TEMPLATE)))?.or(within);
        // Jinja reads every line end as a line feed.
        let source = source.map(|source| source.replace("\r\n", "\n"));
        Ok(source.map(|source| Self { source, variables: config.iter().filter_map(token).collect() }))
    }

    /// The text up to where the assistant's next turn begins. The template is compiled only now, so a model with
    /// a faulty one still continues plain text.
    pub fn render(&self, conversation: &[Message]) -> Result<String> {
        let render = || {
            let mut environment = Environment::new();
            environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
            environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
            environment.add_function("raise_exception", |message: String| -> std::result::Result<Value, _> {
                Err(minijinja::Error::new(ErrorKind::InvalidOperation, message))
            });
            self.variables.iter().for_each(|(name, text)| environment.add_global(name.clone(), text.clone()));
            let (messages, none) = (Value::from_iter(conversation), Value::from(()));
            let context = context! { messages, add_generation_prompt => true, tools => none.clone(), documents => none };
            environment.render_named_str("chat template", &self.source, context)
        };
        render().map_err(|cause| Error::Template(cause.to_string()))
    }
}
