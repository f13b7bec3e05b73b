//! A report for scripts.

use std::borrow::Cow;
use std::fmt::Write;

use foldhash::HashSet;
use serde_json::Value;

use super::steers_the_display;
use crate::base::error::{Error, Result};
use crate::detect::Redactor;
use crate::report::Report;

pub fn render<R: Report>(report: &R, redactor: &Redactor) -> Result<String> {
    let Ok(Value::Object(fields)) = serde_json::to_value(report) else {
        return Err(Error::new("this report cannot be written as JSON", "use --format text, and report this bug"));
    };
    let schema = ("schema".to_owned(), Value::from(R::SCHEMA));
    Ok(masked(Value::Object([schema].into_iter().chain(fields).collect()), redactor))
}

/// The text of `value`, with every string in it masked.
pub fn masked(mut value: Value, redactor: &Redactor) -> String {
    Mask { redactor, harmless: HashSet::default() }.value(&mut value);
    escaped(&value)
}

/// The text of a value that is masked already.
pub fn escaped(value: &Value) -> String {
    escape_display_controls(serde_json::to_string_pretty(value).unwrap_or_default() + "\n")
}

/// The same on one line.
pub fn escaped_line(value: &Value) -> String {
    escape_display_controls(format!("{value}\n"))
}

struct Mask<'a> {
    redactor: &'a Redactor,
    /// A long report repeats a few names and paths thousands of times.
    harmless: HashSet<String>,
}

impl Mask<'_> {
    fn value(&mut self, value: &mut Value) {
        match value {
            Value::String(text) => {
                if let Some(masked) = self.text(text) {
                    *text = masked;
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item)),
            Value::Object(fields) => {
                // Field names are ours, but the keys of a map may come from outside.
                if fields.keys().any(|key| self.text(key).is_some()) {
                    let raw = std::mem::take(fields).into_iter();
                    *fields = raw.map(|(key, item)| (self.text(&key).unwrap_or(key), item)).collect();
                }
                fields.values_mut().for_each(|item| self.value(item));
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    /// `None` if there is nothing to mask.
    fn text(&mut self, text: &str) -> Option<String> {
        if !self.harmless.contains(text) {
            match self.redactor.redact(text) {
                Cow::Owned(masked) => return Some(masked),
                Cow::Borrowed(_) => _ = self.harmless.insert(text.to_owned()),
            }
        }
        None
    }
}

/// JSON allows some characters raw that a terminal would obey. Escaped, they parse to the same text.
fn escape_display_controls(json: String) -> String {
    let is_plain = json.is_ascii() && !json.contains('\x7f');
    if is_plain || !json.chars().any(|character| character > '~' && steers_the_display(character)) {
        return json;
    }
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if character != '\n' && steers_the_display(character) {
            _ = write!(escaped, "\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}
