//! The JSON that a command or a tool printed among other text.

use serde_json::{Deserializer, Value};

/// Each object or array that begins a line.
pub fn values_in(text: &str) -> Vec<Value> {
    let mut values = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let mut stream = Deserializer::from_str(rest).into_iter::<Value>();
        if rest.starts_with(['{', '['])
            && let Some(Ok(value)) = stream.next()
        {
            values.push(value);
            rest = rest[stream.byte_offset()..].trim_start();
        } else {
            rest = rest.split_once('\n').map_or("", |(_, rest)| rest);
        }
    }
    values
}

/// The first text that is not empty at one of `pointers`, such as `/head/ref`.
pub fn text_at<'a>(value: &'a Value, pointers: &[&str]) -> Option<&'a str> {
    pointers.iter().filter_map(|pointer| value.pointer(pointer)?.as_str()).find(|text| !text.is_empty())
}

pub fn number_at(value: &Value, pointers: &[&str]) -> Option<u64> {
    pointers.iter().find_map(|pointer| value.pointer(pointer)?.as_u64())
}
