//! Claude Code's subagents, workflows, forked skills and hooks, and what they reported.

use crate::agents::builder::{EventHandle, SessionBuilder};
use crate::agents::session::{Actor, ToolKind};
use crate::agents::{tagged, text_of};
use crate::formats::Json;

pub fn add_call(builder: &mut SessionBuilder, actor: Actor, tool: &str, input: Json) -> EventHandle {
    let kind = match tool {
        "Workflow" => ToolKind::UnseenSubagent,
        // It runs a command, whose output comes in notifications.
        "Monitor" => ToolKind::External,
        _ => ToolKind::of_call(tool, input),
    };
    let event = builder.tool_of_kind(actor, tool, kind, input);
    if tool == "Skill"
        && let Some(skill) = builder.tool_mut(event)
    {
        skill.arguments = input.get("skill").string().unwrap_or_default();
    }
    event
}

/// Takes the `tool_result` block of such a call, and its `toolUseResult`.
pub fn note_result(builder: &mut SessionBuilder, actor: Actor, event: EventHandle, block: Json, details: Json) {
    let Some(tool) = builder.tool_mut(event) else { return };
    let (status, succeeded) = (details.get("status").word(), Some(!block.get("is_error").is_true()));
    let told = || text_of(block.get("content"));
    if matches!(tool.name.as_str(), "TaskOutput" | "AgentOutputTool") {
        let text = told();
        if let (Some(id), Some(report)) = (tagged(&text, "task_id"), tagged(&text, "output"))
            && let Some(succeeded) = tagged(&text, "status").and_then(outcome_of)
            && builder.knows_subagent(id)
        {
            builder.late_report(actor, id, report, Some(succeeded));
        }
    } else if tool.name == "Skill" && status == "forked" {
        tool.kind = ToolKind::UnseenSubagent;
    } else if details.get("totalToolUseCount").number() == Some(0) {
        tool.kind = ToolKind::Builtin;
    }
    let is_launch = matches!(status, "async_launched" | "teammate_spawned" | "remote_launched");
    let names = details.pick(["agentId", "agent_id", "taskId", "runId", "name"]).map(Json::word);
    if is_launch || !names[0].is_empty() {
        names.iter().for_each(|name| builder.name_subagent(event, name));
    }
    if !is_launch {
        builder.tool_result(event, succeeded, told);
    }
}

/// Takes text that the client put in, which may hold the reports of subagents that ran in the background.
pub fn note_reports(builder: &mut SessionBuilder, actor: Actor, text: &str) {
    for notice in text.split("<task-notification>").skip(1) {
        let (id, report) = (tagged(notice, "task-id").unwrap_or_default(), tagged(notice, "result"));
        if report.is_some() || builder.knows_subagent(id) {
            let report = report.or_else(|| tagged(notice, "summary")).unwrap_or_default();
            builder.late_report(actor, id, report, tagged(notice, "status").and_then(outcome_of));
        }
    }
    for message in text.split("<teammate-message teammate_id=\"").skip(1) {
        let name = message.split('"').next().unwrap_or_default();
        let report = message.split_once('>').and_then(|(_, rest)| rest.split("</teammate-message>").next());
        // Notices of a teammate's state are JSON.
        if let Some(report) = report.filter(|it| builder.knows_subagent(name) && !it.trim_start().starts_with('{')) {
            builder.late_report(actor, name, report, None);
        }
    }
}

fn outcome_of(status: &str) -> Option<bool> {
    match status {
        "completed" => Some(true),
        "failed" | "killed" | "stopped" => Some(false),
        _ => None,
    }
}

/// Takes an attachment, and says whether it was the record of a hook's run.
pub fn note_hook(builder: &mut SessionBuilder, attachment: Json) -> bool {
    let succeeded = match attachment.get("type").word() {
        "hook_success" => true,
        "hook_blocking_error" | "hook_non_blocking_error" | "hook_error_during_execution" => false,
        _ => return false,
    };
    let block = attachment.get("blockingError");
    let streams = [attachment.get("stdout"), attachment.get("stderr"), block.get("blockingError").or(block)];
    let printed = streams.iter().filter_map(|it| it.string()).reduce(|all, next| all + "\n" + &next);
    let output = printed.or_else(|| attachment.get("content").string()).unwrap_or_default();
    let command = attachment.get("command").or(block.get("command")).text().unwrap_or_default();
    builder.hook(attachment.get("hookName").word(), &command, &output, Some(succeeded));
    true
}

/// Takes the summary of the Stop hooks, which in some releases is the only record of one that failed.
pub fn note_stop_hooks(builder: &mut SessionBuilder, summary: Json) {
    let commands: Vec<_> = summary.get("hookInfos").items().filter_map(|hook| hook.get("command").text()).collect();
    for error in summary.get("hookErrors").items().filter_map(Json::text) {
        let named = commands.iter().find(|command| error.starts_with(&format!("[{command}]")));
        builder.hook("Stop", &named.map_or_else(|| commands.join("\n"), |it| it.to_string()), &error, Some(false));
    }
}
