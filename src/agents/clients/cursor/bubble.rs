//! One message of the editor's. A tool's bubble holds the call and its result together.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::classify::bubble_author;
use super::tools::{ToolCall, decoded};
use crate::agents::builder::{CommandResult, EventHandle};
use crate::agents::session::{Actor, Ending};
use crate::agents::values::as_exit_code;
use crate::agents::values::time_in;
use crate::agents::{SessionBuilder, recorded_path};
use crate::base::path::PathExt;
use crate::formats::Json;

/// The rows outside a conversation that its bubbles point to.
#[derive(Default)]
pub struct BubbleLinks {
    pub subagents: Vec<String>,
    /// The keys of files' contents, as they were around an edit.
    pub contents: Vec<String>,
}

pub fn time_of(bubble: Json) -> Option<Timestamp> {
    time_in(bubble.get("createdAt").or(bubble.get("timingInfo").get("clientRpcSendTime")))
}

pub fn with_call<T>(bubble: Json, look: impl FnOnce(ToolCall) -> T) -> T {
    let tool = bubble.get("toolFormerData");
    decoded(tool.get("params"), |params| {
        decoded(tool.get("rawArgs"), |raw| look(ToolCall { name: tool.get("name").word(), arguments: [params, raw] }))
    })
}

pub fn workspace_of(bubble: Json) -> Option<PathBuf> {
    let is_clients_own = |folder: &String| folder.replace('\\', "/").contains("/.cursor/projects/");
    let searched = |result: Json| result.get("success").get("workspaceResults").fields().next()?.0.string();
    (bubble.get("workspaceUris").items().find_map(Json::string))
        .or_else(|| bubble.get("workspaceProjectDir").string().filter(|folder| !is_clients_own(folder)))
        .or_else(|| decoded(bubble.get("toolFormerData").get("result"), searched))
        .or_else(|| with_call(bubble, |call| call.folder()).filter(|folder| Path::new(folder).is_rooted()))
        .map(|folder| recorded_path::resolve(&folder, None))
}

pub fn read(builder: &mut SessionBuilder, bubble: Json, actor: Actor, links: &mut BubbleLinks) {
    builder.at(time_of(bubble));
    if !bubble.get("isThought").is_true() {
        builder.message(bubble_author(bubble).actor(actor), bubble.get("text").string().unwrap_or_default());
    }
    let tool = bubble.get("toolFormerData");
    if !tool.get("name").exists() {
        return;
    }
    with_call(bubble, |call| {
        decoded(tool.get("result"), |result| {
            for handle in call.add(builder, actor) {
                settle(builder, handle, tool, result, call.is_in_background());
            }
            let contents = ["beforeContentId", "afterContentId"].iter().filter_map(|it| result.get(it).string());
            links.contents.extend(contents);
            if call.starts_subagent() {
                links.subagents.extend(tool.get("toolCallId").string().map(|id| format!("task-{id}")));
                links.subagents.extend(tool.get("additionalData").get("subagentComposerId").string());
                links.subagents.extend(result.get("agentId").string());
            }
        });
    });
}

/// `completed` says only that the tool returned, whatever became of the command.
fn settle(builder: &mut SessionBuilder, handle: EventHandle, tool: Json, result: Json, is_in_background: bool) {
    let statuses = [tool.get("status"), tool.get("additionalData").get("status")].map(Json::word);
    let is = |status| statuses.contains(&status);
    let is_rejected =
        is("rejected") || tool.get("userDecision").word() == "rejected" || result.get("rejected").is_true();
    if let Some(write) = builder.write_mut(handle) {
        let has_failed = is_rejected || is("error") || is("cancelled") || result.get("applyFailed").is_true();
        write.succeeded = if has_failed { Some(false) } else { is("completed").then_some(true) };
        return;
    }
    let output = result.get("output").or(result).string().unwrap_or_default();
    if builder.tool_mut(handle).is_some() {
        let succeeded = if is_rejected || is("error") { Some(false) } else { is("completed").then_some(true) };
        return builder.tool_result(handle, succeeded, || result.get("result").string().unwrap_or(output));
    }
    // A negative code stands for one that the terminal did not report.
    let exit_code =
        result.get("exitCodeV2").or(result.get("exitCode")).number().filter(|&code| code >= 0).and_then(as_exit_code);
    let was_stopped = is("cancelled")
        || result.get("notInterrupted").is_false()
        || ["_ABORTED", "_TIMEOUT"].iter().any(|reason| result.get("endedReason").word().ends_with(reason));
    let goes_on = ["isRunningInBackground", "poppedOutIntoBackground"].iter().any(|flag| result.get(flag).is_true());
    let ending = match result.exists() {
        _ if is_rejected => Ending::Denied,
        true if goes_on || is_in_background && exit_code.unwrap_or(0) == 0 => Ending::Background,
        _ if was_stopped => Ending::Interrupted,
        true if is("completed") || is("error") || exit_code.is_some() => Ending::Finished,
        false if is("error") => Ending::Interrupted,
        _ => return builder.set_output(handle, output, false),
    };
    let is_finished = ending == Ending::Finished;
    builder
        .reply(handle, CommandResult { ending, ..CommandResult::finished(exit_code.filter(|_| is_finished), output) });
    if let Some(command) = builder.command_mut(handle) {
        command.marked_failed = is_finished && is("error");
    }
    builder.move_to(result.get("resultingWorkingDirectory"));
}
