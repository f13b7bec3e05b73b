//! Reads one conversation: the session's own, or a subagent's.

use std::io;
use std::path::Path;

use super::calls::{self, ToolRequest};
use super::classify::{BlockKind, text_author, typed_text};
use crate::agents::builder::{CommandResult, EventHandle, SessionBuilder};
use crate::agents::session::{Action, Actor, Ending};
use crate::agents::{number_after, text_of};
use crate::formats::{Json, Parsed};

const EXITED: &str = "Command exited with code ";
const CUT: &str = "[... output truncated: ";

pub fn read(builder: &mut SessionBuilder, path: &Path, agent: Actor) -> io::Result<()> {
    builder.read_json(path, |builder, document| {
        let version = document.root.get("origin").get("version").string();
        builder.session.client_version = builder.session.client_version.take().or(version);
        for message in document.root.get("messages").items() {
            builder.at(message.get("ts").epoch_milliseconds());
            for block in calls::each(message.get("content")) {
                builder.cite(document, block);
                match BlockKind::of(block) {
                    BlockKind::Call => add_call(builder, block, agent),
                    BlockKind::CallResult => add_result(builder, block),
                    BlockKind::Text => add_text(builder, message, block.get("text").or(block), agent),
                    BlockKind::File | BlockKind::Other => {}
                }
            }
        }
    })
}

fn add_text(builder: &mut SessionBuilder, message: Json, text: Json, agent: Actor) {
    let text = text.text().unwrap_or_default();
    let actor = text_author(message, &text).actor(agent);
    let text = if actor == Actor::User { typed_text(&text).unwrap_or(&text) } else { &text };
    builder.message(actor, text.to_owned());
}

fn add_call(builder: &mut SessionBuilder, block: Json, agent: Actor) {
    let add = |request| match request {
        ToolRequest::Command(text) => builder.command(agent, text, None),
        ToolRequest::Read(path) => builder.add(agent, Action::Read(builder.resolve(&path))),
        ToolRequest::Write(change) => change.add_to(builder, agent, None),
        ToolRequest::Say(text) => builder.add(agent, Action::Message(text)),
        ToolRequest::Other(tool) => builder.tool(agent, &tool, block.get("input")),
    };
    let events: Vec<_> = calls::requests(block).into_iter().map(add).collect();
    builder.expect_result(block.get("id").word(), events);
}

/// The content is a list with an outcome for each request, or text that may hold one outcome for all.
fn add_result(builder: &mut SessionBuilder, block: Json) {
    let (content, is_error) = (block.get("content"), block.get("is_error").is_true());
    let text = text_of(content);
    let parsed = Parsed::whole(&text);
    let outcomes = parsed.as_ref().map_or(content, Parsed::root);
    for (index, event) in builder.events_of(block.get("tool_use_id").word()).into_iter().enumerate() {
        let outcome = if outcomes.is_object() { outcomes } else { outcomes.items().nth(index).unwrap_or_default() };
        let (success, error) = (outcome.get("success"), outcome.get("error").string());
        if let Some(write) = builder.write_mut(event) {
            write.succeeded =
                if is_error || error.is_some() { Some(false) } else { success.exists().then(|| success.is_true()) };
        } else if builder.tool_mut(event).is_some() {
            let answer = || outcome.get("text").or(content.get("text")).string().unwrap_or_else(|| text.clone());
            builder.tool_result(event, Some(!is_error && error.is_none()), answer);
        } else if success.exists() {
            settle(builder, event, reply(outcome), success.is_false());
        } else if is_error || error.is_some() {
            // The tool as a whole gave no answer.
            let error = error.unwrap_or_else(|| text.clone());
            let ending = if was_stopped(&error) { Ending::Interrupted } else { Ending::Denied };
            builder.reply(event, CommandResult::unfinished(ending, error));
        }
    }
}

fn settle(builder: &mut SessionBuilder, event: EventHandle, reply: CommandResult, has_failed: bool) {
    if let Some(command) = builder.command_mut(event) {
        command.marked_failed = has_failed && reply.ending == Ending::Finished;
    }
    builder.reply(event, reply);
}

/// The client reports every exit code but 0 as an error.
fn reply(outcome: Json) -> CommandResult {
    let (result, error) = (text_of(outcome.get("result")), outcome.get("error").string().unwrap_or_default());
    let framed = result.strip_prefix('[').filter(|rest| rest.starts_with(EXITED)).and_then(|it| it.split_once(']'));
    let output =
        framed.map_or(&*result, |(_, output)| output.trim_start_matches('\n')).replacen("\n[stderr]\n", "\n", 1);
    let is_running = |line: &str| line.starts_with('[') && line.contains("still running");
    let reply = match number_after(&error, EXITED) {
        Some(code) => CommandResult::finished(Some(code), output),
        None if output.lines().any(is_running) => CommandResult::unfinished(Ending::Background, output),
        None if outcome.get("success").is_true() => CommandResult::finished(Some(0), output),
        None if was_stopped(&error) => CommandResult::unfinished(Ending::Interrupted, output),
        None => CommandResult::finished(None, if output.is_empty() { error } else { output }),
    };
    CommandResult { output_is_cut: result.contains(CUT), ..reply }
}

/// Later lines may be the command's own.
fn was_stopped(error: &str) -> bool {
    let first_line = error.lines().next().unwrap_or_default();
    ["timed out", "aborted", "interrupted"].iter().any(|sign| first_line.contains(sign))
}
