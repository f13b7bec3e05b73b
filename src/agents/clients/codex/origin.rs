//! Who wrote each part of a Codex record or database row.

use jiff::Timestamp;

use super::classify::{EventKind, ResponseKind, UserText, folded, is_user_command};
use super::code_mode;
use super::rollout::{call_id, command_text, has_parent, open_envelope, with_input};
use crate::agents::values::time_in_column;
use crate::agents::{HistoryKind, OriginCall, OriginKind, Provenance, RecordCell, RecordSite, patch, tagged};
use crate::formats::{Json, jsonl, unescape};

const PATCH_TOOL: &str = "apply_patch";

pub fn provenance_at(record: &RecordSite) -> Option<Provenance> {
    if let Some(cell) = record.cell {
        return in_cell(record, cell);
    }
    let line = record.json;
    if record.file.holds == HistoryKind::PromptHistory {
        let time = line.get("ts").number().and_then(|seconds| Timestamp::from_second(seconds).ok());
        let session = line.get("session_id").or(line.get("id")).string();
        // A thread's name is taken from its first prompt.
        return Some(Provenance {
            time,
            session,
            is_echo: !record.is_in(line.get("text")),
            ..Provenance::by(OriginKind::User)
        });
    }
    let mut provenance = match open_envelope(line) {
        ("session_meta", _) => Provenance::by(OriginKind::Environment),
        ("turn_context" | "world_state", _) => Provenance::echo_of(OriginKind::Environment),
        ("response_item", item) => in_response_item(record, item)?,
        ("event_msg", event) => in_event(record, event.get("item").or(event))?,
        _ => return None,
    };
    if provenance.source == OriginKind::User && is_subagent(record) {
        provenance.source = OriginKind::Agent;
    }
    Some(Provenance { time: line.get("timestamp").time(), ..provenance })
}

pub fn follow(line: Json, id: &str) -> Option<Provenance> {
    let (kind, item) = open_envelope(line);
    let is_call = kind == "response_item" && ResponseKind::of(item).is_call();
    (is_call && call_id(item).word() == id).then(|| Provenance { call: Some(call_in(item)), ..Provenance::default() })
}

/// What the model saw or said.
fn in_response_item(record: &RecordSite, item: Json) -> Option<Provenance> {
    Some(match ResponseKind::of(item) {
        ResponseKind::UserMessage => in_prompt(record, record.item_of(item.get("content")).get("text")),
        ResponseKind::AgentMessage | ResponseKind::Reasoning => Provenance::by(OriginKind::Agent),
        ResponseKind::Instructions => Provenance::by(OriginKind::Environment),
        ResponseKind::Call | ResponseKind::OtherCall => {
            Provenance { call: Some(call_in(item)), ..Provenance::by(OriginKind::Agent) }
        }
        ResponseKind::CallOutput | ResponseKind::OtherCallOutput => output_of(item),
        ResponseKind::Unknown => return None,
    })
}

/// What the screen showed. The databases spell the same items in another case.
fn in_event(record: &RecordSite, item: Json) -> Option<Provenance> {
    let (key, value) = record.field_of(item);
    Some(match (EventKind::of(item), folded(key).as_str()) {
        (EventKind::UserMessage, "message") if !value.word().starts_with('<') => Provenance::by(OriginKind::User),
        (EventKind::UserMessage, "message") => Provenance { is_echo: false, ..in_prompt(record, value) },
        (EventKind::UserMessage, _) => Provenance::by(OriginKind::User),
        (EventKind::AgentMessage | EventKind::Reasoning, _) => Provenance::by(OriginKind::Agent),
        (EventKind::TurnEnded, _) => Provenance::echo_of(OriginKind::Agent),
        (EventKind::HookPrompt, _) => Provenance::by(OriginKind::Environment),
        (EventKind::CommandBegan | EventKind::CommandEnded, key) => in_command(item, key),
        (EventKind::PatchBegan | EventKind::PatchEnded, "changes") => in_changes(record, value),
        (EventKind::McpCall, "result") => output_of(item),
        (EventKind::McpCall | EventKind::SubagentCall, _) => Provenance::echo_of(OriginKind::Agent),
        _ => return None,
    })
}

fn in_prompt(record: &RecordSite, text: Json) -> Provenance {
    match UserText::of(text.word()) {
        UserText::ShellCommand => {
            let is_output = text.written_before(record.rest).is_some_and(|before| before.contains("</command>"));
            let call = tagged(text.word(), "command").map(|command| OriginCall::typed(&unescape(command)));
            Provenance { call, ..Provenance::by(if is_output { OriginKind::ToolOutput } else { OriginKind::User }) }
        }
        UserText::Preamble | UserText::Context => Provenance::by(OriginKind::Environment),
        UserText::Markup => Provenance::echo_of(OriginKind::User),
        UserText::Typed => Provenance::by(OriginKind::User),
    }
}

fn in_command(item: Json, key: &str) -> Provenance {
    let (command, is_typed) = (command_text(item.get("command")), is_user_command(item));
    let source = match key {
        "aggregatedoutput" | "formattedoutput" | "stdout" | "stderr" => OriginKind::ToolOutput,
        _ if is_typed => OriginKind::User,
        _ => OriginKind::Agent,
    };
    let call = command.map(|command| match is_typed {
        true => OriginCall::typed(&command),
        false => OriginCall { tool: "shell".to_owned(), file: None, command: Some(command) },
    });
    Provenance { call, ..Provenance::by(source) }
}

/// Only what a patch adds is the agent's. The rest is the file's own content.
fn in_changes(record: &RecordSite, changes: Json) -> Provenance {
    let (path, keyed) = record.field_of(changes);
    let change = keyed.or(record.item_of(changes));
    let before = record.field_of(change).1.written_before(record.rest).unwrap_or_default();
    let is_added = match change.get("type").or(change.get("kind").get("type")).word() {
        "add" => true,
        "delete" => false,
        _ => patch::is_in_added_line(before),
    };
    let call = OriginCall::on_file(PATCH_TOOL, path.or(change.get("path")).string());
    Provenance { call: Some(call), ..Provenance::by(if is_added { OriginKind::Agent } else { OriginKind::ToolOutput }) }
}

fn in_cell(record: &RecordSite, RecordCell { table, column, row }: RecordCell) -> Option<Provenance> {
    let time = time_in_column(row, "created_at_ms");
    let provenance = match (table, column) {
        (_, "item_json") => Provenance { time, ..in_event(record, record.json)? },
        ("threads", "title" | "first_user_message" | "preview" | "name") | ("queued_items" | "thread_goals", _) => {
            Provenance::by(OriginKind::User)
        }
        ("threads" | "logs", _) => Provenance::by(OriginKind::Environment),
        ("stage1_outputs", _) => Provenance::by(OriginKind::Agent),
        _ => return None,
    };
    let session = row.text(if table == "threads" { "id" } else { "thread_id" }).map(str::to_owned);
    Some(Provenance { is_echo: true, session, ..provenance })
}

fn output_of(item: Json) -> Provenance {
    Provenance { call_id: call_id(item).string(), ..Provenance::by(OriginKind::ToolOutput) }
}

fn call_in(item: Json) -> OriginCall {
    with_input(item, |text, arguments| {
        let tool = item.get("name").string().unwrap_or_else(|| "shell".to_owned());
        let scripted = || {
            let commands = code_mode::commands(text);
            Some(commands.join("; ")).filter(|all| !all.is_empty())
        };
        let command = command_text(arguments.get("command").or(arguments.get("cmd"))).or_else(scripted);
        let patch = if tool == PATCH_TOOL { Some(text.to_owned()) } else { code_mode::patches(text).pop() };
        let file = match patch.map(|patch| patch::parse(&patch)).as_deref() {
            Some([only]) => Some(only.path.clone()),
            _ => arguments.get("path").string(),
        };
        OriginCall { tool, file, command }
    })
}

/// Only a rollout's first record tells that its prompts come from another agent.
fn is_subagent(record: &RecordSite) -> bool {
    let header = jsonl::find(&record.file.path, |first| Some(has_parent(open_envelope(first).1)));
    matches!(header, Ok(Some(true)))
}
