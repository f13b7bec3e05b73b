//! What the functions do that scripts call: the client's tools, its `text`, and JavaScript's own.

use super::syntax::JsNode;
use super::trace::{Jump, ScriptTracer, Traced};
use super::value::{JsValue, TextPiece};
use super::{ScriptCall, ScriptRequest};

const MAX_CALLS: usize = 200;
/// How long the client waits for a command before it lets it run on, in milliseconds.
const DEFAULT_COMMAND_WAIT: i64 = 10_000;
const DEFAULT_POLL_WAIT: i64 = 250;
const MAX_WAIT: i64 = 30_000;
const CHANGING_METHODS: [&str; 7] = ["push", "pop", "shift", "unshift", "splice", "sort", "reverse"];

impl ScriptTracer {
    pub(super) fn call(&mut self, callee: &JsNode, arguments: &[JsNode], is_awaited: bool) -> Traced {
        let (function, receiver) = match callee {
            JsNode::Member(parts) if let [owner, JsNode::Text(name)] = &**parts => {
                let object = self.follow(owner)?;
                (object.member(name), Some((owner, object, name)))
            }
            _ => (self.follow(callee)?, None),
        };
        let arguments = self.values(arguments)?.unwrap_or_else(|| vec![JsValue::Unknown; 3]);
        match (function, receiver) {
            (JsValue::Global(name), _) => self.global(&name, &arguments),
            (JsValue::Function(function), _) => self.apply(&function, &arguments, is_awaited),
            (_, Some((owner, object, name))) if CHANGING_METHODS.contains(&name.as_str()) => {
                let changed = match object {
                    JsValue::List(items) if name == "push" => JsValue::List([items, arguments].concat()),
                    _ => JsValue::Unknown,
                };
                self.bind(owner, changed, false).map(|()| JsValue::Unknown)
            }
            (_, Some((_, object, name))) => self.method(object, name, &arguments),
            _ => self.unknown_function(&arguments),
        }
    }

    fn global(&mut self, name: &str, arguments: &[JsValue]) -> Traced {
        let first = arguments.first().cloned().unwrap_or_default();
        Ok(match (name, first) {
            ("text" | "console.log", value) => {
                self.print(match value {
                    JsValue::Result(_) | JsValue::Object(_) | JsValue::List(_) => vec![TextPiece::Json(value)],
                    _ => value.into_pieces(),
                });
                JsValue::Nothing
            }
            ("exit", _) => return Err(Jump::Exit),
            ("JSON.stringify", value) => match (&value, value.literal()) {
                (JsValue::Text(_), Some(text)) => JsValue::text(serde_json::Value::from(text).to_string()),
                _ => JsValue::Text(vec![TextPiece::Json(value)]),
            },
            ("String", value) => JsValue::Text(value.into_pieces()),
            ("Promise.all" | "Promise.resolve", value) => value,
            ("Promise.allSettled", JsValue::List(items)) => {
                let settled = |value| {
                    let unknown = ["status", "reason"].map(|name| (Some(name.to_owned()), JsValue::Unknown));
                    JsValue::Object([(Some("value".to_owned()), value)].into_iter().chain(unknown).collect())
                };
                JsValue::List(items.into_iter().map(settled).collect())
            }
            ("Object.entries", JsValue::Object(fields)) => {
                let entry = |(key, value): (Option<String>, _)| Some(JsValue::List(vec![JsValue::text(key?), value]));
                fields.into_iter().map(entry).collect::<Option<_>>().map_or(JsValue::Unknown, JsValue::List)
            }
            (_, input) if let Some(tool) = name.strip_prefix("tools.") => return self.tool(tool, &input),
            _ => return self.unknown_function(arguments),
        })
    }

    fn method(&mut self, object: JsValue, name: &str, arguments: &[JsValue]) -> Traced {
        Ok(match (object, name, arguments.first()) {
            (JsValue::List(items), "map" | "forEach", Some(callback @ (JsValue::Function(_) | JsValue::Global(_)))) => {
                let mut mapped = Vec::new();
                for (index, item) in (0..).zip(items) {
                    mapped.push(match callback {
                        JsValue::Function(function) => self.apply(function, &[item, JsValue::Number(index)], false)?,
                        JsValue::Global(name) => self.global(name, &[item])?,
                        _ => JsValue::Unknown,
                    });
                }
                JsValue::List(mapped)
            }
            (JsValue::List(items), "entries", _) => {
                let entry = |(index, item)| JsValue::List(vec![JsValue::Number(index), item]);
                JsValue::List((0..).zip(items).map(entry).collect())
            }
            (JsValue::List(items), "join", Some(separator)) => {
                self.spend(items.len().saturating_mul(separator.weight()))?;
                let parts = items.into_iter().flat_map(|item| [separator.clone(), item]).skip(1);
                JsValue::joined(parts.flat_map(JsValue::into_pieces))
            }
            (value, "then", Some(JsValue::Function(function))) => {
                return self.alongside(|tracer| tracer.apply(function, &[value], true));
            }
            (text @ JsValue::Text(_), "trim" | "trimEnd" | "trimStart", _) => match (text.literal(), name) {
                (Some(known), "trim") => JsValue::text(known.trim()),
                (None, _) if matches!(&text, JsValue::Text(pieces) if pieces.len() == 1) => text,
                _ => JsValue::Unknown,
            },
            (JsValue::Text(pieces), "slice" | "substring", _) if let [TextPiece::Output { call, .. }] = *pieces => {
                JsValue::Text(vec![TextPiece::Output { call, is_cut: true }])
            }
            _ => return self.unknown_function(arguments),
        })
    }

    /// It may call the functions that it is given.
    fn unknown_function(&mut self, arguments: &[JsValue]) -> Traced {
        for argument in arguments {
            if let JsValue::Function(function) = argument {
                self.any_number_of_times(|tracer| tracer.apply(function, &vec![JsValue::Unknown; 3], false))?;
            }
        }
        Ok(JsValue::Unknown)
    }

    fn tool(&mut self, tool: &str, input: &JsValue) -> Traced {
        let wait = |default| match input.member("yield_time_ms") {
            JsValue::Number(milliseconds) => milliseconds.min(MAX_WAIT),
            _ => default,
        };
        let (request, wait_milliseconds) = match tool {
            "exec_command" | "shell_command" => {
                let text = input.member(if tool == "exec_command" { "cmd" } else { "command" }).literal();
                let folder = input.member("workdir");
                let is_known = !self.certainty.repeats && (folder == JsValue::Nothing || folder.literal().is_some());
                let request = text.map(|text| ScriptRequest::Command { text, folder: folder.literal() });
                (if is_known { request } else { None }, wait(DEFAULT_COMMAND_WAIT))
            }
            "write_stdin" => match input.member("session_id") {
                JsValue::Text(pieces) if let [TextPiece::Process(call)] = *pieces => {
                    self.plan.calls[call].is_polled = true;
                    return Ok(JsValue::Result(call));
                }
                process => {
                    (process.literal().and_then(|id| id.parse().ok()).map(ScriptRequest::Poll), wait(DEFAULT_POLL_WAIT))
                }
            },
            "apply_patch" => (input.literal().map(ScriptRequest::Patch), 0),
            "?" => (None, 0),
            _ => return Ok(JsValue::Unknown),
        };
        let Some(request) = request else {
            self.plan.has_unreadable_calls = true;
            return Ok(JsValue::Unknown);
        };
        let is_same_poll = |call: &ScriptCall| matches!(request, ScriptRequest::Poll(_)) && call.request == request;
        if let Some(earlier) = self.plan.calls.iter().position(is_same_poll) {
            self.plan.calls[earlier].is_polled = true;
            return Ok(JsValue::Result(earlier));
        }
        let (index, is_conditional) = (self.plan.calls.len(), self.is_conditional());
        let answer = if matches!(request, ScriptRequest::Patch(_)) { JsValue::Unknown } else { JsValue::Result(index) };
        self.plan.calls.push(ScriptCall { request, is_conditional, is_polled: false, wait_milliseconds });
        // This tool answers with a text that has the exit code in its first line.
        let answer = if tool == "shell_command" { JsValue::Text(vec![TextPiece::Framed(index)]) } else { answer };
        if index < MAX_CALLS { Ok(answer) } else { Err(Jump::GiveUp) }
    }
}
