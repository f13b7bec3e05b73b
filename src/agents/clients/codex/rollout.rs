//! The parts of a rollout's records that more than one reader needs.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::agents::{recorded_path, tagged, text_of};
use crate::base::quote::Shell;
use crate::formats::jsonl::{self, Chunks, RecordReader};
use crate::formats::{Json, Parsed, file};
use crate::shell::ShellKind;

/// A record's type and content. The first rollouts had no envelope: a header, and then bare response items.
pub fn open_envelope(record: Json<'_>) -> (&str, Json<'_>) {
    let (kind, payload) = (record.get("type").word(), record.get("payload"));
    let is_header = || record.get("id").exists() && record.fields().any(|(key, _)| key.word() == "instructions");
    match kind {
        _ if payload.exists() => (kind, payload),
        "" if is_header() => ("session_meta", record),
        "" => ("", record),
        _ => ("response_item", record),
    }
}

/// The first rollouts give the folder only in the context that they send to the model.
pub fn folder_in(payload: Json) -> Option<PathBuf> {
    let in_context = || {
        let text = text_of(payload.get("content"));
        let context = tagged(&text, "environment_context")?;
        let labelled = || context.split_once("Current working directory: ")?.1.lines().next();
        tagged(context, "cwd").or_else(labelled).map(str::to_owned)
    };
    payload.get("cwd").string().or_else(in_context).map(|folder| recorded_path::resolve(&folder, None))
}

/// Whether a header is that of a subagent's thread.
pub fn has_parent(meta: Json) -> bool {
    meta.get("parent_thread_id").or(meta.get("source").get("subagent")).exists()
}

/// The thread that a rollout was forked from, and how many of its bytes the fork inherits.
pub fn forked_from(path: &Path) -> Option<(String, u64)> {
    let parent = |meta: Json| {
        let base = meta.get("history_base");
        Some((base.get("thread_id").or(meta.get("forked_from_id")).string()?, base.get("end_byte_offset").number()?))
    };
    jsonl::find(path, |record| Some(parent(open_envelope(record).1))).ok()??
}

/// How many records the first `length` bytes of a rollout hold.
pub fn records_in(path: &Path, length: u64) -> io::Result<usize> {
    let (mut chunks, mut reader, mut count) = (Chunks::new(file::open(path)?.take(length)), RecordReader::default(), 0);
    while let Some(chunk) = chunks.next_chunk()? {
        reader.visit(chunk, |_, _| count += 1);
    }
    Ok(count)
}

/// What ties a call, its result and the client's own record of it together.
pub fn call_id(item: Json<'_>) -> Json<'_> {
    item.get("call_id").or(item.get("id"))
}

/// Shows `look` a call's input as text, and its arguments, which that text may encode.
pub fn with_input<T>(call: Json, look: impl FnOnce(&str, Json) -> T) -> T {
    let text = call.get("arguments").or(call.get("input")).text().unwrap_or_default();
    let parsed = Parsed::whole(&text);
    look(&text, parsed.as_ref().map_or(call.get("action").or(call.get("arguments")), Parsed::root))
}

/// The shell that a message of context names for the commands that follow.
pub fn shell_in_context(text: &str) -> Option<ShellKind> {
    ShellKind::of_program(tagged(tagged(text, "environment_context")?, "shell")?.trim())
}

/// The shell in whose language [`command_text`] gives a command that was recorded as arguments.
pub fn shell_of(command: Json) -> Option<ShellKind> {
    let words: Vec<_> = command.items().filter_map(Json::text).collect();
    (!words.is_empty()).then(|| wrapping_shell(&words).unwrap_or_default())
}

fn wrapping_shell(words: &[Cow<str>]) -> Option<ShellKind> {
    let [shell, .., flag, _] = words else { return None };
    let takes_script = ["-c", "-lc", "-command", "/c"].iter().any(|known| flag.eq_ignore_ascii_case(known));
    ShellKind::of_program(shell).filter(|_| takes_script)
}

/// A command as typed, from a string or from arguments that may wrap it in a shell.
pub fn command_text(command: Json) -> Option<String> {
    let words: Vec<_> = command.items().filter_map(Json::text).collect();
    match words.as_slice() {
        [] => command.string(),
        [.., script] if wrapping_shell(&words).is_some() => Some(script.to_string()),
        [program, patch] if program == "apply_patch" => Some(format!("{program}\n{patch}")),
        _ => Some(words.iter().map(|word| Shell::Posix.quote(word)).collect::<Vec<_>>().join(" ")),
    }
}
