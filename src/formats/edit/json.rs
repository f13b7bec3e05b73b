//! JSON with comments, edited by splicing text in and out, so that every other byte stays.

use std::ops::Range;

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use serde::Serialize;
use serde_json::{Value, json};

use super::{AppliedChange, EditError, PreviousValue, SettingChange, line_end};

/// A carriage return alone ends a comment too.
const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// What the clients' own parsers take, at most.
fn options() -> ParseOptions {
    ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    }
}

fn parse(text: &str) -> Result<Option<Node<'_>>, EditError> {
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options());
    Ok(parsed.map_err(|error| EditError::Syntax(error.range().start))?.value)
}

pub fn read(text: &str) -> Result<Value, EditError> {
    Ok(parse(text)?.map_or(Value::Null, Value::from))
}

fn span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

fn equals(node: &Node, value: &Value) -> bool {
    Value::from(node.clone()) == *value
}

/// Whether the text of an object or a list has not even a comment between its brackets.
fn is_blank(container: &str) -> bool {
    container[1..container.len() - 1].trim().is_empty()
}

/// An object or a list.
struct JsonContainer {
    span: Range<usize>,
    /// Of each member, with its name.
    members: Vec<Range<usize>>,
}

impl JsonContainer {
    fn of(node: &Node) -> Option<Self> {
        let members = match node {
            Node::Object(object) => object.properties.iter().map(span).collect(),
            Node::Array(array) => array.elements.iter().map(span).collect(),
            _ => return None,
        };
        Some(Self { span: span(node), members })
    }

    /// The comma after a member, if it has one.
    fn comma_after(&self, index: usize, text: &str) -> Option<usize> {
        let mut at = self.members.get(index)?.end;
        loop {
            let rest = text[at..].trim_start();
            at = text.len() - rest.len();
            at += match rest.as_bytes() {
                [b',', ..] => return Some(at),
                [b'/', b'/', ..] => rest.find(LINE_ENDS)?,
                [b'/', b'*', ..] => rest[2..].find("*/")? + 4,
                _ => return None,
            };
        }
    }

    /// `name` is empty for a list, and otherwise ends in `: `.
    fn push(&self, text: &mut String, name: &str, value: &Value) {
        let (newline, unit) = (line_end(text), indent_unit(text));
        let at = text[..self.span.end - 1].trim_end().len();
        let outer = indent_at(text, self.span.start).to_owned();
        let inner = self.members.last().map_or(format!("{outer}{unit}"), |last| indent_at(text, last.start).to_owned());
        let is_one_line = !text[self.span.clone()].contains(LINE_ENDS);
        let member = match self.members.first() {
            Some(_) if is_one_line => format!(" {name}{value}"),
            _ => format!("\n{name}{}", pretty(value, &unit)).replace('\n', &format!("{newline}{inner}")),
        };
        let closing = if is_one_line && self.members.is_empty() { format!("{newline}{outer}") } else { String::new() };
        let has_trailing_comma = self.comma_after(self.members.len().wrapping_sub(1), text).is_some();
        text.insert_str(at, &format!("{member}{}{closing}", if has_trailing_comma { "," } else { "" }));
        if let Some(last) = self.members.last().filter(|_| !has_trailing_comma) {
            text.insert(last.end, ',');
        }
    }

    /// The reverse of [`Self::push`], for a member anywhere.
    fn remove(&self, index: usize, text: &mut String) {
        let member = self.members[index].clone();
        let (own_comma, earlier_comma) = (self.comma_after(index, text), self.comma_after(index.wrapping_sub(1), text));
        if let Some(at) = own_comma {
            text.remove(at);
        }
        // The space before it goes too, unless the rest of its line would then join a comment.
        let gap_start = self.members[..index].last().map_or(self.span.start, |earlier| earlier.end);
        let gap = text[gap_start..member.start].trim_end();
        let follows_comment = gap.rsplit(LINE_ENDS).next().is_some_and(|line| line.contains("//"));
        let ends_line = text[member.end..].split(LINE_ENDS).next().is_none_or(|rest| rest.trim().is_empty());
        let start = if follows_comment && !ends_line { member.start } else { gap_start + gap.len() };
        text.replace_range(start..member.end, "");
        if let (Some(at), None) = (earlier_comma, own_comma) {
            text.remove(at);
        }
    }
}

fn indent_at(text: &str, position: usize) -> &str {
    let line = &text[text[..position].rfind(LINE_ENDS).map_or(0, |at| at + 1)..position];
    &line[..line.len() - line.trim_start().len()]
}

fn indent_unit(text: &str) -> String {
    let indented =
        text.split(LINE_ENDS).find(|line| line.starts_with([' ', '\t']) && line.trim_start().starts_with('"'));
    indented.map_or("  ", |line| &line[..line.len() - line.trim_start().len()]).to_owned()
}

fn pretty(value: &Value, unit: &str) -> String {
    let mut bytes = Vec::new();
    let formatter = serde_json::ser::PrettyFormatter::with_indent(unit.as_bytes());
    match value.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter)) {
        Ok(()) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(_) => value.to_string(),
    }
}

/// Of two members with one name, parsers take the last.
fn position(node: &Node, key: &str) -> Option<usize> {
    node.as_object()?.properties.iter().rposition(|property| property.name.as_str() == key)
}

/// The deepest node on the way along `keys`, and how many of them lead to it.
fn descend<'n, 't>(mut node: &'n Node<'t>, keys: &[String]) -> (&'n Node<'t>, usize) {
    for (depth, key) in keys.iter().enumerate() {
        match node.as_object().zip(position(node, key)) {
            Some((object, index)) => node = &object.properties[index].value,
            None => return (node, depth),
        }
    }
    (node, keys.len())
}

/// `None` if there was nothing to do.
pub fn apply(text: &mut String, change: &SettingChange) -> Result<Option<PreviousValue>, EditError> {
    let (SettingChange::Set { keys, value } | SettingChange::Append { keys, value }) = change else { return Ok(None) };
    let was_empty = parse(text)?.is_none();
    if was_empty {
        let opening = if text.is_empty() || text.ends_with('\n') { "" } else { line_end(text) };
        *text += &format!("{opening}{{}}{}", line_end(text));
    }
    let old = text.clone();
    let root = parse(&old)?.ok_or(EditError::Syntax(0))?;
    let (node, depth) = descend(&root, keys);
    let misshapen = || EditError::Shape(if depth == 0 { "the top level".into() } else { keys[..depth].join(".") });
    let is_append = matches!(change, SettingChange::Append { .. });
    if depth == keys.len() && !is_append {
        if equals(node, value) {
            return Ok(None);
        }
        text.replace_range(span(node), &value.to_string());
        return Ok(Some(PreviousValue { depth, before: Some(old[span(node)].to_owned()) }));
    }
    let container = JsonContainer::of(node).ok_or_else(misshapen)?;
    match (node, keys.get(depth)) {
        (Node::Array(list), None) if list.elements.iter().any(|it| equals(it, value)) => {
            return Ok(None);
        }
        (Node::Array(_), None) => container.push(text, "", value),
        (Node::Object(_), Some(key)) => {
            let leaf = if is_append { json!([value]) } else { value.clone() };
            let nested = keys[depth + 1..].iter().rfold(leaf, |inner, key| json!({ key: inner }));
            container.push(text, &format!("{}: ", json!(key)), &nested);
        }
        _ => return Err(misshapen()),
    }
    let before = if was_empty { Some("") } else { Some(&old[container.span]).filter(|it| is_blank(it)) };
    let before = before.map(str::to_owned);
    Ok(Some(PreviousValue { depth, before }))
}

pub fn undo(text: &mut String, applied: &AppliedChange) -> Result<(), EditError> {
    let (SettingChange::Set { keys, value } | SettingChange::Append { keys, value }) = &applied.change else {
        return Ok(());
    };
    let old = text.clone();
    let Some(root) = parse(&old)? else { return Ok(()) };
    let node_at = |depth: usize| descend(&root, &keys[..depth]).0;
    let (node, mut depth) = descend(&root, keys);
    if depth < keys.len() {
        return Ok(());
    }
    // From here on, `depth` keys lead to the container that loses its member `index`.
    let index = match (node, &applied.change) {
        (Node::Array(list), SettingChange::Append { .. }) => list.elements.iter().rposition(|it| equals(it, value)),
        _ if !equals(node, value) => None,
        _ if applied.depth == depth => {
            if let Some(before) = &applied.before {
                text.replace_range(span(node), before);
            }
            return Ok(());
        }
        _ => {
            depth -= 1;
            position(node_at(depth), &keys[depth])
        }
    };
    let Some((mut index, mut container)) = index.zip(JsonContainer::of(node_at(depth))) else { return Ok(()) };
    // What was made only to hold it goes with it.
    while container.members.len() == 1 && depth > applied.depth {
        depth -= 1;
        let parent = node_at(depth);
        (index, container) =
            position(parent, &keys[depth]).zip(JsonContainer::of(parent)).ok_or(EditError::Syntax(0))?;
    }
    container.remove(index, text);
    let rest = container.span.start..container.span.end - (old.len() - text.len());
    if let Some(before) = applied.before.as_ref().filter(|_| depth == applied.depth && is_blank(&text[rest.clone()])) {
        // The braces that `apply` gave an empty file came with a line end.
        let ending = Some(line_end(text)).filter(|it| before.is_empty() && text[rest.end..].starts_with(it));
        text.replace_range(rest.start..rest.end + ending.map_or(0, str::len), before);
    }
    Ok(())
}
