//! The older transcripts, which are text with a marker before each turn and each call. Each part is turned into the
//! message that a newer transcript would hold.

use serde_json::{Map, Value, json};

use super::with_json;
use crate::base::encoding;
use crate::formats::Json;

/// Enough for [`begins`].
pub const HEAD_BYTES: u64 = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum SectionMarker<'a> {
    User,
    Assistant,
    Thinking,
    Call(&'a str),
    Result,
}

pub fn begins(head: &[u8]) -> bool {
    encoding::decode(head).lines().next() == Some("user:")
}

/// Each message comes with the line of its marker.
pub fn visit(text: &str, mut visit: impl FnMut(usize, Json)) {
    let (parts, mut line) = (parts_of(text), 1);
    for (index, (marker, lines)) in parts.iter().enumerate() {
        let mut show = |message: Value| with_json(message.to_string().as_bytes(), |message| visit(line, message));
        let indented = lines.iter().take_while(|line| line.starts_with("  ")).count();
        let is_amid_calls = matches!(parts.get(index + 1), Some((SectionMarker::Call(_) | SectionMarker::Result, _)));
        // Nothing marks where prose begins again, and only the first line of an argument is indented.
        let own_lines = match marker {
            SectionMarker::User | SectionMarker::Assistant => 0,
            SectionMarker::Call(_) if is_amid_calls => lines.len(),
            _ => indented,
        };
        let (own, prose) = lines.split_at_checked(own_lines).unwrap_or_default();
        if let SectionMarker::Call(name) = marker {
            let call = json!({"type": "tool_use", "name": name, "input": arguments(own)});
            show(json!({"role": "assistant", "content": [call]}));
        }
        let role = if *marker == SectionMarker::User { "user" } else { "assistant" };
        let blocks = |text: String| json!([{"type": "text", "text": text}]);
        show(match marker {
            // All of it may be more thinking, as after an empty reply in a newer transcript.
            SectionMarker::Thinking => {
                json!({"role": role, "message": {"content": blocks(format!("\n\n{}", prose.join("\n")))}})
            }
            _ => json!({"role": role, "content": blocks(prose.join("\n"))}),
        });
        line += 1 + lines.len();
    }
}

fn parts_of(text: &str) -> Vec<(SectionMarker<'_>, Vec<&str>)> {
    let (mut parts, mut is_in_query) = (Vec::<(_, Vec<_>)>::new(), false);
    for line in text.lines() {
        is_in_query = (is_in_query || line.starts_with("<user_query>")) && !line.contains("</user_query>");
        match marker_of(line).filter(|_| !is_in_query) {
            Some(marker) => parts.push((marker, Vec::new())),
            None => parts.last_mut().into_iter().for_each(|(_, lines)| lines.push(line)),
        }
    }
    parts
}

fn marker_of(line: &str) -> Option<SectionMarker<'_>> {
    match line.trim_end() {
        "user:" => Some(SectionMarker::User),
        "assistant:" | "A:" => Some(SectionMarker::Assistant),
        line if line.starts_with("[Thinking]") => Some(SectionMarker::Thinking),
        line if line.starts_with("[Tool result]") => Some(SectionMarker::Result),
        line => line.strip_prefix("[Tool call] ").map(SectionMarker::Call),
    }
}

fn arguments(lines: &[&str]) -> Map<String, Value> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    let mut arguments: Vec<(&str, String)> = Vec::new();
    for line in lines {
        match line.strip_prefix("  ").and_then(|it| it.split_once([':', '='])).filter(|(name, _)| is_name(name)) {
            Some((name, value)) if arguments.iter().all(|(known, _)| *known != name) => {
                arguments.push((name, value.to_owned()))
            }
            _ => arguments.last_mut().into_iter().for_each(|(_, value)| value.extend(["\n", line])),
        }
    }
    arguments.into_iter().map(|(name, value)| (name.to_owned(), value.trim().into())).collect()
}
