//! In code mode the model calls tools from JavaScript. Arguments that are plain literals can be read without running
//! it, which is the only record of a command that never ended.

use crate::formats::unescape;

const QUOTES: [char; 3] = ['"', '\'', '`'];

/// Each `exec_command` call's command and folder.
pub fn commands(script: &str) -> Vec<(String, Option<String>)> {
    let calls = script.split("tools.exec_command(").skip(1);
    calls.filter_map(|arguments| Some((property(arguments, "cmd")?, property(arguments, "workdir")))).collect()
}

pub fn patches(script: &str) -> Vec<String> {
    let starts = script.match_indices("*** Begin Patch").filter(|_| script.contains("tools.apply_patch("));
    starts.filter_map(|(start, _)| Some(literal(script.get(start.checked_sub(1)?..)?)?.0)).collect()
}

fn property(arguments: &str, name: &str) -> Option<String> {
    let mut rest = arguments.trim_start().strip_prefix('{')?;
    loop {
        let (key, after) = rest.split_once(':').filter(|(key, _)| !key.contains('}'))?;
        let value = literal(after.trim_start());
        if key.trim().trim_matches(QUOTES) == name {
            return value.filter(|(_, after)| after.trim_start().starts_with([',', '}'])).map(|(text, _)| text);
        }
        let after = value.map_or(after, |(_, after)| after);
        rest = after.split_once(',').filter(|(skipped, _)| !skipped.contains('}'))?.1;
    }
}

/// The string literal that `text` begins with, and what follows it. A template with substitutions is none.
fn literal(text: &str) -> Option<(String, &str)> {
    let quote = text.chars().next().filter(|first| QUOTES.contains(first))?;
    let (body, mut is_escaped) = (text.get(1..)?, false);
    let end = body.find(|c| {
        let is_end = c == quote && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        is_end
    })?;
    let inside = body.get(..end).filter(|inside| quote != '`' || !inside.contains("${"))?;
    Some((unescape(inside).into_owned(), body.get(end + 1..)?))
}
