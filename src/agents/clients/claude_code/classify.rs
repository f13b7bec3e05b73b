//! Who wrote a Claude Code message, and what kind it is.

use crate::agents::author::Author;
use crate::formats::Json;

/// The kind of a text that has the role "user", as its opening shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UserText {
    /// A command that the person ran with `!`.
    ShellCommand,
    /// What that command printed.
    ShellOutput,
    /// A `<system-reminder>`. The person's words may follow its closing tag.
    Reminder,
    /// Other text that the client put there.
    Injected(Author),
    Plain,
}

/// The first that matches counts.
const OPENINGS: [(&str, UserText); 15] = [
    ("<bash-input>", UserText::ShellCommand),
    ("<bash-stdout>", UserText::ShellOutput),
    ("<bash-stderr>", UserText::ShellOutput),
    ("<system-reminder>", UserText::Reminder),
    ("<local-command-std", UserText::Injected(Author::Tool)),
    ("<local-command-", UserText::Injected(Author::Client)),
    ("<task-notification>", UserText::Injected(Author::Tool)),
    ("<bash-notification>", UserText::Injected(Author::Tool)),
    ("<teammate-message", UserText::Injected(Author::OtherAgent)),
    ("<user-prompt-submit-hook>", UserText::Injected(Author::Client)),
    ("Caveat: The messages below were generated", UserText::Injected(Author::Client)),
    ("Stop hook feedback:", UserText::Injected(Author::Client)),
    ("<ide_", UserText::Injected(Author::Client)),
    ("[Request interrupted", UserText::Injected(Author::Client)),
    ("This session is being continued from", UserText::Injected(Author::Summary)),
];

impl UserText {
    pub fn of(text: &str) -> Self {
        let text = text.trim_start();
        OPENINGS.iter().find(|(opening, _)| text.starts_with(opening)).map_or(Self::Plain, |&(_, kind)| kind)
    }

    /// Who wrote a text of this kind in `record`, which holds the marks that the client put on it.
    pub fn author(self, record: Json) -> Author {
        match self {
            _ if record.get("isCompactSummary").is_true() => Author::Summary,
            Self::ShellOutput => Author::Tool,
            Self::Reminder => Author::Client,
            Self::Injected(author) => author,
            _ if is_marked_as_injected(record) => Author::Client,
            _ if record.get("isSidechain").is_true() || record.get("parent_tool_use_id").exists() => Author::OtherAgent,
            Self::ShellCommand | Self::Plain => Author::User,
        }
    }
}

/// Who wrote a record of the type "assistant". The client makes some up, such as an API error.
pub fn reply_author(record: Json) -> Author {
    let is_synthetic =
        record.get("isApiErrorMessage").is_true() || record.get("message").get("model").word() == "<synthetic>";
    if is_synthetic { Author::Client } else { Author::Model }
}

fn is_marked_as_injected(record: Json) -> bool {
    record.get("isMeta").is_true()
        || record.get("commandMode").word() == "task-notification"
        || record.get("promptSource").word() == "system"
        || !matches!(record.get("origin").get("kind").word(), "" | "human")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::Parsed;

    #[test]
    fn the_role_user_is_the_person_only_without_a_mark_or_a_known_opening() {
        for (record, text, expected) in [
            ("{}", "fix it", Author::User),
            ("{}", "<pasted_content>a</pasted_content>", Author::User),
            (r#"{"parent_tool_use_id": null}"#, "fix it", Author::User),
            (r#"{"parent_tool_use_id": "t1"}"#, "fix it", Author::OtherAgent),
            (r#"{"isMeta": true}"#, "fix it", Author::Client),
            (r#"{"isCompactSummary": true}"#, "fix it", Author::Summary),
            ("{}", "[Request interrupted by user]", Author::Client),
            ("{}", "<local-command-caveat>a", Author::Client),
            ("{}", " <local-command-stdout>a", Author::Tool),
        ] {
            let parsed = Parsed::whole(record).unwrap();
            assert_eq!(UserText::of(text).author(parsed.root()), expected, "{record} {text}");
        }
    }
}
