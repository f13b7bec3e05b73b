//! Messages as they were sent to the model, which the agent's store and the transcripts both hold.

use std::path::PathBuf;

use super::classify::{QUERY_TAG, message_author, prompt_author};
use super::tools::{ToolCall, decoded};
use crate::agents::author::Author;
use crate::agents::builder::{CommandResult, EventHandle};
use crate::agents::session::{Actor, Ending, MixedReasoning};
use crate::agents::values::as_exit_code;
use crate::agents::{SessionBuilder, number_after, tagged, text_of};
use crate::formats::Json;

/// Stands where the client has left out the model's reasoning.
const OMISSION: &str = "[REDACTED]";
const REFUSALS: [&str; 4] = ["Rejected:", "Command rejected", "User rejected", "Permission denied:"];

pub fn content_of(message: Json<'_>) -> Json<'_> {
    message.get("message").or(message).get("content")
}

/// Visits each call with its id, which transcripts leave empty.
pub fn visit_calls(message: Json, mut visit: impl FnMut(&str, ToolCall)) {
    for block in content_of(message).items().chain(message.get("tool_calls").items()) {
        let call = block.get("function").or(block);
        if matches!(block.get("type").word(), "tool-call" | "tool_use") || block.get("function").exists() {
            let (id, name) = (block.get("toolCallId").or(block.get("id")), call.get("toolName").or(call.get("name")));
            let arguments = call.get("args").or(call.get("input")).or(call.get("arguments"));
            decoded(arguments, |arguments| visit(id.word(), ToolCall::new(name.word(), arguments)));
        }
    }
}

pub fn places(message: Json, of_call: impl Fn(ToolCall) -> Vec<PathBuf>) -> Vec<PathBuf> {
    let mut places = Vec::new();
    visit_calls(message, |_, call| places.extend(of_call(call)));
    places
}

/// In a transcript the model's reasoning follows the reply after an empty line, and has no mark. Only reasoning that the
/// provider withheld has one.
pub fn reasoning_in(message: Json) -> Option<MixedReasoning> {
    (message.get("message").exists() && message_author(message) == Some(Author::Model)).then_some(())?;
    let text = text_of(content_of(message));
    let part = if text.starts_with("\n\n") { MixedReasoning::Whole } else { MixedReasoning::PastFirstParagraph };
    (!text.trim_end().ends_with(OMISSION)).then_some(part)
}

/// Adds what a message says and does, and returns the events that await a result.
pub fn read(builder: &mut SessionBuilder, message: Json, actor: Actor) -> Vec<EventHandle> {
    let (content, mut awaiting) = (content_of(message), Vec::new());
    match message_author(message) {
        Some(Author::User) => {
            let text = text_of(content);
            let words = tagged(&text, QUERY_TAG).unwrap_or(&text);
            builder.message(prompt_author(&text).actor(actor), words.trim().to_owned());
        }
        Some(Author::Summary) if message.get("role").word() == "user" => {
            builder.message(Actor::Client, text_of(content).trim().to_owned());
        }
        Some(author @ (Author::Model | Author::Summary)) => {
            let blocks = content.items().filter(|block| block.get("type").word() == "text").map(|it| it.get("text"));
            let prose: Vec<_> = blocks.chain([content]).filter_map(Json::text).collect();
            let speaker = author.actor(actor);
            builder.message(speaker, prose.join("\n").trim().trim_end_matches(OMISSION).trim_end().to_owned());
            visit_calls(message, |id, call| {
                let events = call.add(builder, actor);
                awaiting.extend(&events);
                builder.expect_result(id, events);
            });
        }
        Some(Author::Tool) if message.get("tool_call_id").exists() => {
            settle(builder, message, message.get("tool_call_id"), message)
        }
        Some(Author::Tool) => {
            content.items().for_each(|block| settle(builder, message, block.get("toolCallId"), block))
        }
        _ => {}
    }
    awaiting
}

/// The client's own account of a result, beside the text that the model got.
pub fn outcome_of(message: Json<'_>) -> Json<'_> {
    message.get("providerOptions").get("cursor").get("highLevelToolCallResult").get("output")
}

/// The client's summary of how a call went, which repeats the command or the path.
pub fn account_in(outcome: Json<'_>) -> Json<'_> {
    outcome.get("success").or(outcome.get("failure"))
}

fn settle(builder: &mut SessionBuilder, message: Json, id: Json, block: Json) {
    let result = block.get("result").or(block.get("output").get("value")).or(block.get("content"));
    let text = text_of(result.get("output").or(result));
    // One account cannot be told apart among several results.
    let outcome = if content_of(message).items().nth(1).is_some() { Json::default() } else { outcome_of(message) };
    let is_error = block.get("isError").is_true() || outcome.get("isError").is_true() || outcome.get("error").exists();
    let is_refused = outcome.get("rejected").or(outcome.get("permissionDenied")).exists()
        || REFUSALS.iter().any(|opening| text.starts_with(opening));
    for handle in builder.events_of(id.word()) {
        if let Some(write) = builder.write_mut(handle) {
            write.succeeded = Some(!(is_error || is_refused || text.starts_with("Error")));
        } else if builder.tool_mut(handle).is_some() {
            builder.tool_result(handle, Some(!is_error && !is_refused), || text.clone());
        } else if is_refused {
            builder.reply(handle, CommandResult::unfinished(Ending::Denied, text.clone()));
        } else {
            let (reply, folder) = shell_result(&text, outcome, result.get("exitCode").number().and_then(as_exit_code));
            builder.reply(handle, reply);
            builder.cwd = folder.map(|folder| builder.resolve(folder)).or(builder.cwd.take());
        }
    }
}

/// The text is a status line, the output between fences, and notes. Also gives the folder that the shell was left in.
fn shell_result<'a>(text: &'a str, outcome: Json, exit_code: Option<i32>) -> (CommandResult, Option<&'a str>) {
    let fenced = text.split_once("```\n").filter(|(head, _)| head.lines().count() <= 6 && head.contains("utput"));
    let (head, output, notes) = match fenced {
        Some((head, rest)) => rest.rsplit_once("```").map_or((head, rest, ""), |(output, notes)| (head, output, notes)),
        None => (text.lines().next().unwrap_or_default(), text, ""),
    };
    let account = account_in(outcome);
    let stated = head.lines().next().filter(|line| line.starts_with("Exit code: "));
    let exit_code = stated
        .and_then(|it| number_after(it, "Exit code: "))
        .or(account.get("exitCode").number().and_then(as_exit_code))
        .or(exit_code);
    let says = |phrase| [head, notes].iter().any(|part| part.to_lowercase().contains(phrase));
    let ending = if outcome.get("isBackground").is_true() || exit_code.is_none() && says("background") {
        Ending::Background
    } else if account.get("aborted").is_true()
        || outcome.get("timeout").exists()
        || says("command aborted")
        || says("command timed out")
    {
        Ending::Interrupted
    } else {
        Ending::Finished
    };
    let exit_code = exit_code.filter(|&code| code >= 0 && ending == Ending::Finished);
    let output_is_cut = says("truncated") || says("written to");
    let folder = notes.rsplit_once("Current directory: ").and_then(|(_, rest)| rest.lines().next());
    (CommandResult { ending, exit_code, output: output.trim_end().to_owned(), output_is_cut }, folder)
}
