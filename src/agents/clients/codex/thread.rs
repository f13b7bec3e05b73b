//! Turns the records of rollouts into events. Most things are recorded twice: as the model saw them, and as the
//! screen showed them.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use super::calls::CodexCalls;
use super::rollout::{folder_in, open_envelope};
use crate::agents::builder::{EventHandle, SessionBuilder};
use crate::agents::session::Actor;
use crate::agents::text_of;
use crate::formats::{Json, Parsed};

#[derive(Default)]
pub struct RolloutReader {
    /// The ids of threads that were spawned and are still to be read.
    pub subagents: Vec<String>,
    calls: CodexCalls,
    last_prompt: Option<SeenMessage>,
    last_answer: Option<SeenMessage>,
    /// A subagent's rollout can begin with a copy of these.
    agent_messages: HashSet<String>,
}

struct SeenMessage {
    text: String,
    event: Option<EventHandle>,
    /// The kinds of record that it has been seen in. In one of these again, it is being said again.
    seen_in: Vec<RecordKind>,
}

#[derive(Clone, Copy, PartialEq)]
enum RecordKind {
    Response,
    Event,
    Item,
}

impl RolloutReader {
    /// Reads a rollout, in which `speaker` has the role "assistant". Of a fork's parent, only `inherited` bytes count.
    pub fn read(
        &mut self,
        builder: &mut SessionBuilder,
        path: &Path,
        inherited: Option<u64>,
        speaker: Actor,
    ) -> io::Result<()> {
        (self.calls, self.last_prompt, self.last_answer) = Default::default();
        let visit = |builder: &mut SessionBuilder, record: Json| {
            builder.at(record.get("timestamp").time());
            match open_envelope(record) {
                ("session_meta", meta) => note_meta(builder, meta, speaker),
                ("turn_context", context) => builder.move_to(context.get("cwd")),
                ("response_item", item) => self.response_item(builder, item, speaker),
                ("event_msg", event) => self.event(builder, event, speaker),
                ("compacted", compaction) => self.compacted(builder, compaction),
                _ => {}
            }
        };
        match inherited {
            Some(length) => builder.read_jsonl_start(path, length, visit),
            None => builder.read_jsonl(path, visit),
        }
    }

    fn response_item(&mut self, builder: &mut SessionBuilder, item: Json, speaker: Actor) {
        match (item.get("type").word(), item.get("role").word()) {
            ("message", "assistant") => {
                self.answer(builder, text_of(item.get("content")), RecordKind::Response, speaker)
            }
            ("message", "user") => self.user_message(builder, item, speaker),
            ("function_call" | "custom_tool_call" | "local_shell_call", _) => self.calls.begin(builder, item, speaker),
            ("function_call_output" | "custom_tool_call_output" | "local_shell_call_output", _) => {
                let output = item.get("output");
                let output = text_of(output.get("content").or(output));
                if output.starts_with("{\"agent_id\"") {
                    self.subagents.extend(Parsed::whole(&output).and_then(|it| it.root().get("agent_id").string()));
                }
                self.calls.end(builder, item.get("call_id").word(), &output, speaker);
            }
            _ => {}
        }
    }

    fn event(&mut self, builder: &mut SessionBuilder, event: Json, speaker: Actor) {
        let item = event.get("item").or(event);
        let text = || text_of(item.get("content").or(item.get("message")));
        match (event.get("type").word(), item.get("type").word()) {
            ("agent_message", _) => self.answer(builder, text(), RecordKind::Event, speaker),
            ("item_completed", "AgentMessage") => self.answer(builder, text(), RecordKind::Item, speaker),
            ("user_message", _) => self.prompt(builder, text(), RecordKind::Event, speaker),
            ("item_completed", "UserMessage") => self.prompt(builder, text(), RecordKind::Item, speaker),
            ("exec_command_end", _) | ("item_completed", "CommandExecution") => {
                self.calls.executed(builder, item, speaker)
            }
            ("patch_apply_end", _) | ("item_completed", "FileChange") => self.calls.patched(builder, item, speaker),
            ("item_completed", "SubAgentActivity") if item.get("kind").word() == "started" => {
                self.subagents.extend(item.get("agent_thread_id").string());
            }
            ("collab_agent_spawn_end", _) => self.subagents.extend(item.get("new_thread_id").string()),
            ("turn_aborted", _) => self.calls.abort(builder),
            _ => {}
        }
    }

    fn user_message(&mut self, builder: &mut SessionBuilder, message: Json, speaker: Actor) {
        if builder.cwd.is_none() {
            builder.cwd = folder_in(message);
            builder.session.cwd = builder.session.cwd.take().or_else(|| builder.cwd.clone());
        }
        let parts = message.get("content").items().filter_map(|part| part.get("text").string());
        let (injected, typed): (Vec<_>, Vec<_>) = parts.partition(|part| is_injected(part));
        for part in injected {
            if part.starts_with("<user_shell_command>") {
                self.calls.user_command(builder, &part);
            } else {
                builder.message(Actor::Client, part);
            }
        }
        self.prompt(builder, typed.join("\n"), RecordKind::Response, speaker);
    }

    fn prompt(&mut self, builder: &mut SessionBuilder, text: String, kind: RecordKind, speaker: Actor) {
        if !text.starts_with("<environment_context>") && !text.starts_with("<user_instructions>") {
            let author = if speaker == Actor::Agent { Actor::User } else { Actor::Client };
            say_once(&mut self.last_prompt, builder, author, text, kind);
        }
    }

    fn answer(&mut self, builder: &mut SessionBuilder, text: String, kind: RecordKind, speaker: Actor) {
        if speaker == Actor::Agent {
            self.agent_messages.insert(text.clone());
        } else if self.agent_messages.contains(&text) {
            return;
        }
        say_once(&mut self.last_answer, builder, speaker, text, kind);
    }

    /// The summary is first recorded as if the agent had said it.
    fn compacted(&mut self, builder: &mut SessionBuilder, compaction: Json) {
        let summary = compaction.get("message").string().unwrap_or_default();
        let draft = self.last_answer.take().filter(|said| summary.trim_end().ends_with(said.text.trim()));
        match draft.and_then(|said| builder.event(said.event?)) {
            Some(event) => event.actor = Actor::Client,
            None => drop(builder.message(Actor::Client, summary)),
        }
    }
}

fn note_meta(builder: &mut SessionBuilder, meta: Json, speaker: Actor) {
    builder.move_to(meta.get("cwd"));
    let session = &mut builder.session;
    if speaker == Actor::Agent {
        session.client_version = meta.get("cli_version").string().or(session.client_version.take());
        if session.events.is_empty() && session.start_commit.is_none() {
            session.start_branch = meta.get("git").get("branch").string();
            session.start_commit = meta.get("git").get("commit_hash").string();
        }
    }
}

fn say_once(
    last: &mut Option<SeenMessage>,
    builder: &mut SessionBuilder,
    actor: Actor,
    text: String,
    kind: RecordKind,
) {
    match last {
        _ if text.trim().is_empty() => {}
        Some(said) if said.text.trim() == text.trim() && !said.seen_in.contains(&kind) => {
            said.seen_in.push(kind);
            // The response item is the one record that every version writes, so its line is the one to cite.
            if let Some(event) = said.event.filter(|_| kind == RecordKind::Response) {
                builder.cite_this_line(event);
            }
        }
        _ => *last = Some(SeenMessage { event: builder.message(actor, text.clone()), text, seen_in: vec![kind] }),
    }
}

/// The client wraps what it adds to the conversation in a tag of its own.
fn is_injected(text: &str) -> bool {
    let text = text.trim();
    (text.starts_with('<') && text.ends_with('>')) || text.starts_with("# AGENTS.md instructions")
}
