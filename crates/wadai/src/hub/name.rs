//! The parts of `owner/name[@revision][/path]`.

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Name<'a> {
    pub owner: &'a str,
    pub repository: &'a str,
    pub revision: &'a str,
    /// Empty for the whole repository.
    pub path: &'a str,
}

impl<'a> Name<'a> {
    /// Each part becomes a piece of a URL and of a path in the cache, so none may lead elsewhere.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (owner, rest) = text.trim_end_matches('/').split_once('/')?;
        let (repository, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (repository, revision) = repository.split_once('@').unwrap_or((repository, "main"));
        let stays = |part: &str| !matches!(part, "" | "." | "..") && !part.contains(['\\', ':']);
        let is_plain = |part: &str| part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        let is_valid = [owner, repository, revision].into_iter().all(|part| stays(part) && is_plain(part))
            && (path.is_empty() || path.split('/').all(stays));
        is_valid.then_some(Self { owner, repository, revision, path })
    }

    /// The glob for `pattern` inside this folder.
    pub fn glob(&self, pattern: &str) -> String {
        let literal = |c: char| if "*?[]{}".contains(c) { format!("[{c}]") } else { c.into() };
        let folder: String = self.path.chars().map(literal).collect();
        if folder.is_empty() { pattern.into() } else { format!("{folder}/{pattern}") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_have_a_revision_and_a_path() {
        let name = |revision, path| Some(Name { owner: "me", repository: "bot-1.0", revision, path });
        assert_eq!(Name::parse("me/bot-1.0/"), name("main", ""));
        assert_eq!(Name::parse("me/bot-1.0@v2/runs/a@b"), name("v2", "runs/a@b"));
        assert_eq!(Name::parse("me/bot/a[1]").unwrap().glob("*.json"), "a[[]1[]]/*.json");
        for bad in ["", "gpt2", "/bot", "me//x", "../bot", "me/bot/../x", "me/bot@", "me/b?t", "me/bot/a\\b"]
        {
            assert_eq!(Name::parse(bad), None, "{bad}");
        }
    }
}
