//! Paths that a script builds in steps: a client's folder goes into a variable, and the rest is joined to that.

use std::ops::Range;
use std::sync::LazyLock;

use super::text::{ExtensionText, LowerCasePattern, any_of, contains, patterns};
use crate::agents::setup::{HistoryReferences, signs};

/// What joins two pieces of a path: a slash, or the syntax of a script.
pub const JOINT: &str = r#"(["'`})]*[/\\]+["'`{]?|["'`)}]*\s*(,|/|\+|\.joinpath\(|\.join\()\s*f?["'`][/\\]?)"#;
/// How far above a line its function may be named.
const FUNCTION_REACH: usize = 400;

struct ClientPatterns {
    /// Its name as it stands in variables.
    word: &'static str,
    root: LowerCasePattern,
    child: LowerCasePattern,
}

patterns! {
    ASSIGNED = r"[a-z_][\w]*\s*(:[^=\n]{1,40})?:?=[^=]";
    /// A formatter has put the call's arguments on lines of their own.
    ASSIGNED_ABOVE = r"[a-z_]\w*\s*(:[^=\n]{1,40})?=\s*[\w.]*\(\s*\n([^()]|\([^()]*\))*\z";
    FUNCTION = r"\b(def|function|fn|func)\s+\w+|^\w+\(\)\s*\{";
    PROMPT_HISTORY = r"\shistory\.jsonl";
    /// With another piece after it, it is some other folder.
    GOES_ON = r#"\A["'`]?\s*[,/+]\s*["'`]"#;
    WORD = r"\w+";
}

static CLIENTS: LazyLock<Vec<ClientPatterns>> = LazyLock::new(|| signs().filter_map(ClientPatterns::of).collect());

impl ClientPatterns {
    fn of(signs: &HistoryReferences) -> Option<Self> {
        Some(Self {
            word: signs.roots.first()?.trim_start_matches('.'),
            root: LowerCasePattern::new(&format!(r#"({})(["'`}}\s);]|/["'`]|$)"#, any_of(signs.roots))),
            child: LowerCasePattern::new(&format!(r"{JOINT}({})", any_of(signs.children))),
        })
    }

    /// Whether a variable's name says that it holds the client's folder.
    fn is_named_by(&self, name: &[u8]) -> bool {
        let has = |word| contains(name, word);
        has(self.word)
            && ["dir", "home", "root", "path", "base"].into_iter().any(has)
            && !has("project")
            && !has("plugin")
    }
}

/// Each from the variable's name to the end of the piece that is joined to it.
pub fn built_paths(text: &ExtensionText) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for client in CLIENTS.iter().filter(|client| contains(&text.lower, client.word)) {
        let holders = holders(text, client);
        // The folder may travel through an argument or an option, where no name can be followed.
        let may_hold_it =
            !text.is_prose && whole_roots(text, client).next().is_some() && contains(&text.lower, ".jsonl");
        spans.extend(PROMPT_HISTORY.spans(&text.lower).filter(|_| may_hold_it));
        for child in client.child.spans(&text.lower).filter(|child| text.is_code(child.start)) {
            let line = text.before(child.start);
            // Of a call, the opening bracket is left between the name and the joint.
            let before = line.strip_suffix(b"(").unwrap_or(line);
            let name = before.rsplit(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').next().unwrap_or_default();
            if holders.contains(&name) || client.is_named_by(name) || may_hold_it && !is_assigned(text, name) {
                let name_end = child.start - (line.len() - before.len());
                spans.push(name_end - name.len()..child.end);
            }
        }
    }
    spans
}

fn whole_roots<'t>(text: &'t ExtensionText, client: &'t ClientPatterns) -> impl Iterator<Item = Range<usize>> {
    client.root.spans(&text.lower).filter(|root| !GOES_ON.is_in(text.after(root.end - 1)))
}

/// Whether the text gives the name a value on one line, or defines it as a function.
fn is_assigned(text: &ExtensionText, name: &[u8]) -> bool {
    let name = regex::escape(&String::from_utf8_lossy(name));
    LowerCasePattern::new(&format!(r"\b{name}\s*=[^=\n]*[^(\s]\s*$|\b(def|function)\s+{name}\b")).is_in(&text.lower)
}

/// The variables and functions that are given the client's folder itself.
fn holders<'t>(text: &'t ExtensionText, client: &ClientPatterns) -> Vec<&'t [u8]> {
    let mut names = Vec::new();
    for root in whole_roots(text, client) {
        let line = text.before(root.start);
        let above = &text.lower[root.start.saturating_sub(FUNCTION_REACH)..root.start];
        names.extend(ASSIGNED.spans(line).next().and_then(|span| words(&line[span]).next()));
        names.extend(ASSIGNED_ABOVE.spans(above).next().and_then(|span| words(&above[span]).next()));
        names.extend(FUNCTION.spans(above).last().and_then(|span| words(&above[span]).last()));
    }
    names
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    WORD.spans(text).map(|span| &text[span])
}
