//! Codex's subagents and MCP tools, and what they reported.

use super::rollout::call_id;
use crate::agents::builder::{EventHandle, SessionBuilder};
use crate::agents::session::{Actor, ToolKind};
use crate::agents::{tagged, text_of};
use crate::formats::{Json, Parsed};

pub fn add_call(builder: &mut SessionBuilder, actor: Actor, call: Json, arguments: Json) -> EventHandle {
    let (namespace, tool) = (call.get("namespace").word(), call.get("name").word());
    if namespace.starts_with("mcp") {
        let name = format!("{}__{}", namespace.trim_end_matches('_'), tool.trim_start_matches('_'));
        return builder.tool(actor, &name, arguments);
    }
    builder.tool(actor, tool, arguments)
}

/// Takes what the model was shown of such a call.
pub fn note_result(builder: &mut SessionBuilder, actor: Actor, event: EventHandle, text: &str) {
    let Some(tool) = builder.tool_mut(event) else { return };
    let parsed = Parsed::whole(text);
    let answer = parsed.as_ref().map(Parsed::root).unwrap_or_default();
    match tool.name.as_str() {
        "spawn_agent" if answer.is_object() => {
            for name in answer.pick(["agent_id", "task_name"]) {
                builder.name_subagent(event, name.word());
            }
        }
        "spawn_agent" => builder.refuse_tool(event),
        "wait" | "wait_agent" => {
            for (name, status) in answer.get("status").fields() {
                note_status(builder, actor, name.word(), status);
            }
        }
        _ => builder.tool_result(event, None, || text.to_owned()),
    }
}

/// Takes the client's record that a subagent began, which ties its thread to its call.
pub fn note_start(builder: &mut SessionBuilder, item: Json, thread: &str) {
    for event in builder.events_of(item.get("event_id").or(call_id(item)).word()) {
        builder.name_subagent(event, thread);
    }
}

/// Takes a message from one agent to another. Only final answers are stored in the clear.
pub fn note_message(builder: &mut SessionBuilder, actor: Actor, message: Json) {
    let (text, author) = (text_of(message.get("content")), message.get("author").word());
    if let Some((header, report)) = text.split_once("Payload:")
        && header.contains("FINAL_ANSWER")
    {
        builder.late_report(actor, author, report, None);
    }
}

/// Takes text that the client put in, which may say that a subagent has ended.
pub fn note_notification(builder: &mut SessionBuilder, actor: Actor, text: &str) {
    if let Some(parsed) = tagged(text, "subagent_notification").and_then(|it| Parsed::whole(it.trim())) {
        let notice = parsed.root();
        note_status(builder, actor, notice.get("agent_id").or(notice.get("agent_path")).word(), notice.get("status"));
    }
}

fn note_status(builder: &mut SessionBuilder, actor: Actor, name: &str, status: Json) {
    if let Some(report) = status.get("completed").or(status.get("errored")).text() {
        builder.late_report(actor, name, &report, Some(status.get("completed").exists()));
    }
}

/// Takes the client's own record of a call of an MCP tool, which in code mode is the only one.
pub fn note_mcp_call(builder: &mut SessionBuilder, actor: Actor, item: Json) {
    let event = builder.events_of(call_id(item).word()).first().copied().unwrap_or_else(|| {
        let call = item.get("invocation").or(item);
        let name = format!("mcp__{}__{}", call.get("server").word(), call.get("tool").word());
        builder.tool_of_kind(actor, &name, ToolKind::External, call.get("arguments"))
    });
    let result = item.get("result");
    let (answer, error) = (result.get("Ok").or(result), result.get("Err").or(item.get("error")));
    let has_failed = error.exists() || answer.get("isError").is_true() || item.get("status").word() == "failed";
    builder.tool_result(event, Some(!has_failed), || {
        let fields = answer.get("structuredContent");
        let fields = fields.exists().then(|| fields.to_value().to_string());
        let parts = [Some(text_of(answer.get("content"))), fields, error.get("message").or(error).string()];
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n").trim().to_owned()
    });
}
