//! The ways in which text shows that it reads an agent's history.

use std::ops::Range;
use std::path::Path;

use super::code::{self, JOINT};
use super::text::{ExtensionText, any_of, contains, patterns};
use super::{Ability, AbilityEvidence, Route, prose};
use crate::agents::setup::signs;

/// Programs that read several agents' histories.
const SHARED_TOOLS: &str =
    r"episodic[-_]memory|vardoger|agentsview|entire (explain|sessions?) |cass (search|index)|tokscale";

fn path_pattern() -> String {
    let in_roots = signs()
        .filter(|it| !it.roots.is_empty())
        .map(|it| format!("({}){JOINT}({})", any_of(it.roots), any_of(it.children)));
    in_roots.chain(signs().flat_map(|it| it.paths).map(|&path| path.to_owned())).collect::<Vec<_>>().join("|")
}

patterns! {
    PATH = path_pattern();
    TOOL = format!(r"\b({SHARED_TOOLS})|{}", signs().flat_map(|it| it.tools).copied().collect::<Vec<_>>().join("|"));
    NOTES = r"memor(y|ies)";
    TRANSCRIPTS = r"jsonl|transcript|\bsessions?\b|conversation|history";
    NOTES_IN_PATH = r#"["'/]memory["'/]"#;
    /// A client's whole folder in the home folder, with nothing joined to it.
    WHOLE_FOLDER = format!(r#"(~|home\b)[^\n]{{0,12}}?({})/?(["')\s;]|$)"#, any_of(signs().flat_map(|it| it.roots)));
    /// A search's first operand is what is looked for, and not where.
    SWEEP = r#"\b(tar\s+-?\w*c\w*|zip\s+-\w*r\w*|(grep\s+-\w*r\w*|rg)(\s+-\S+)*\s+("[^"]*"|'[^']*'|[^-\s"']\S*))\s[^|;]*$"#;
    /// Manuals for the authors of hooks show a sample of their input.
    SAMPLE_INPUT = r#"transcript_path":\s*"[^"]*$"#;
    /// The folder is what is copied, and not where to, only if another operand follows.
    COPY = r"\b(rsync|s?cp)(\s+-\S+)+\s+\S?$";
    /// A hook is handed the transcript's path; this takes it.
    HOOK_FIELD = r#"(\.get\(\s*|\[\s*)["'](agent_)?transcript_?path["']|\.(agent_)?transcript_?path\b|\$\{?\w*transcript_path|\{[^{}]{0,120}\btranscript_path\b[^{}"']{0,120}\}\s*=[^=>]|(grep|sed) [^\n]{0,20}transcript_path|environ[^\n]{0,12}\w+_transcript_path"#;
    HOOK_INPUT = r"stdin|\$\(cat\b|\bjq\b|hook|readfilesync\(0";
    /// What stands before the name of a tool that is to be used.
    USE = r"(\b(run|runs|running|use|uses|using|call|calls|via|npx|bunx|uvx)\b[^.]{0,30}|`|mcp__\w*)$";
    /// In a comment, a field is only described.
    COMMENT = r"^\s*(#|//|\*)";
}

pub fn is_path(path: &Path) -> bool {
    PATH.is_in(&path.as_os_str().as_encoded_bytes().to_ascii_lowercase())
}

/// The surest sign in a text, if any. `is_hook` says that it is known to run as a hook.
pub fn find(text: &ExtensionText, is_hook: bool, has_other_subject: bool) -> Option<AbilityEvidence> {
    let is_sample = |span: &Range<usize>| SAMPLE_INPUT.is_in(text.before(span.start));
    let is_meant = |span: &Range<usize>| !text.is_denied(span.start) && !is_about_notes(text, span) && !is_sample(span);
    let found = |route, span: Option<Range<usize>>| Some(text.evidence(Ability::ReadsHistory, route, span?));
    let path = || {
        let span = PATH.spans(&text.lower).find(is_meant)?;
        let is_built = text.lower[span.clone()].iter().any(|byte| b"\"',".contains(byte));
        found(if is_built { Route::BuiltPath } else { Route::Path }, Some(span))
    };
    let swept = || WHOLE_FOLDER.spans(&text.lower).find(|span| is_meant(span) && is_swept(text, span));
    let tool = || TOOL.spans(&text.lower).find(|span| !text.is_denied(span.start) && is_used(text, span));
    path()
        .or_else(|| found(Route::BuiltPath, code::built_paths(text).into_iter().find(is_meant)))
        .or_else(|| found(Route::Path, swept()))
        .or_else(|| found(Route::Tool, tool()))
        .or_else(|| found(Route::Prose, prose::reading_history(text, has_other_subject)))
        .or_else(|| found(Route::HookField, hook_field(text, is_hook)))
}

/// Where a hook takes the transcript's path from its input. Of prose, only the front matter runs.
fn hook_field(text: &ExtensionText, is_hook: bool) -> Option<Range<usize>> {
    let front_matter_end =
        text.lower.strip_prefix(b"---").and_then(|rest| memchr::memmem::find(rest, b"\n---")).unwrap_or(0);
    let runs =
        |span: &Range<usize>| (!text.is_prose || span.start < front_matter_end) && !COMMENT.is_in(text.line(span));
    HOOK_FIELD.spans(&text.lower).find(runs).filter(|_| is_hook || HOOK_INPUT.is_in(&text.lower))
}

/// Whether a command packs, copies or searches all of the folder.
fn is_swept(text: &ExtensionText, span: &Range<usize>) -> bool {
    let (before, rest) = (text.before(span.start), text.after(span.end));
    let before = before.strip_suffix(b"$").unwrap_or(before);
    // `--include` and `--exclude`.
    let is_narrowed = contains(text.line(span), "clude");
    let goes_on = rest.trim_ascii_start().first().is_some_and(|byte| b",/+".contains(byte));
    text.is_code(span.start)
        && !goes_on
        && (contains(rest, "jsonl")
            || !is_narrowed && (SWEEP.is_in(before) || COPY.is_in(before) && !rest.trim_ascii().is_empty()))
}

/// One client keeps its notes among its transcripts, under the same first folder.
fn is_about_notes(text: &ExtensionText, span: &Range<usize>) -> bool {
    if !text.lower[..span.end].ends_with(b"projects") {
        return false;
    }
    let (line, rest) = (text.line(span), text.after(span.end));
    let rest_of_path = rest.split(|byte| b" `".contains(byte)).next().unwrap_or_default();
    let is_file_about_notes = || {
        let notes = if text.is_prose { &NOTES } else { &NOTES_IN_PATH };
        notes.is_in(&text.lower) && !contains(&text.lower, "jsonl")
    };
    NOTES.is_in(rest_of_path) || !TRANSCRIPTS.is_in(line) && (NOTES.is_in(line) || is_file_about_notes())
}

/// A tool's name in a list of links or of credits reads nothing.
fn is_used(text: &ExtensionText, span: &Range<usize>) -> bool {
    let before = text.before(span.start);
    let is_link = before.rsplit(|byte| b" (".contains(byte)).next().is_some_and(|word| word.starts_with(b"http"));
    // Also a phrase of psychology, and a name for the memory of a program's own agents.
    let is_name = !text.lower[span.clone()].starts_with(b"episodic")
        || before.ends_with(b"plugin_")
        || text.lower[span.clone()].contains(&b'-');
    !is_link && is_name && (text.is_code(span.start) || USE.is_in(before))
}
