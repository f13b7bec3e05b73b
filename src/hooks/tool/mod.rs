//! After a tool: record what a test ran on, and deal with secrets in its output.

mod finder;
mod run;
mod secrets;

use serde_json::Value;

use super::HookCall;
use crate::base::error::Result;

pub fn answer(call: &mut HookCall) -> Result<Option<Value>> {
    // A secret matters more than a record.
    let answer = secrets::answer(call);
    if let Err(error) = run::record(call) {
        call.faults.push(error.cause);
    }
    answer
}

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}
