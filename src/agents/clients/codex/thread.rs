//! Turns the records of rollouts into events. Most things are recorded twice: as the model saw them, and as the
//! screen showed them.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use super::calls::CodexCalls;
use super::classify::{EventKind, ResponseKind, UserText};
use super::discovery::RolloutName;
use super::rollout::{folder_in, forked_from, open_envelope, records_in, shell_in_context};
use super::unseen_work;
use crate::agents::author::Author;
use crate::agents::builder::{CopyPlace, EventHandle, SessionBuilder};
use crate::agents::copies::CheckpointForm;
use crate::agents::session::Actor;
use crate::agents::text_of;
use crate::formats::{Json, Parsed};

/// The reader of one session's rollouts, its subagents' included.
#[derive(Default)]
pub struct RolloutReader {
    /// The ids of threads that were spawned and are still to be read.
    pub subagents: Vec<String>,
    calls: CodexCalls,
    last_prompt: Option<SeenMessage>,
    last_answer: Option<SeenMessage>,
    /// Where each turn begins that has not been rolled back.
    turn_starts: Vec<usize>,
    /// A subagent's rollout can begin with a copy of these.
    agent_messages: HashSet<String>,
    /// The files read so far, each with the builder's position before each of its records.
    positions: Vec<(PathBuf, Vec<usize>)>,
}

struct SeenMessage {
    text: String,
    event: Option<EventHandle>,
    /// The forms of record that it has been seen in. In one of these again, it is being said again.
    seen_in: Vec<RecordForm>,
}

/// One of the three forms in which a rollout can record the same message.
#[derive(Clone, Copy, PartialEq)]
enum RecordForm {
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
        // A fork does not repeat its parent's context.
        let shell = self.calls.shell;
        (self.calls, self.last_prompt, self.last_answer) = Default::default();
        self.calls.shell = shell;
        let mut positions = Vec::new();
        let visit = |builder: &mut SessionBuilder, record: Json| {
            positions.push(builder.position());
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
        let outcome = match inherited {
            Some(length) => builder.read_jsonl_start(path, length, visit),
            None => builder.read_jsonl(path, visit),
        };
        positions.push(builder.position());
        self.positions.push((path.to_owned(), positions));
        outcome
    }

    /// Reads the next of the thread's own files. One that a rewind began takes back all that it does not inherit.
    pub fn go_on_in(&mut self, builder: &mut SessionBuilder, path: &Path) -> io::Result<()> {
        if RolloutName::of(path).is_some_and(RolloutName::follows_rewind) {
            match forked_from(path).map_or(Some(0), |(base, length)| self.position_in(&base, length)) {
                Some(position) => {
                    builder.rewind_to(position);
                    self.turn_starts.retain(|&start| start < position);
                }
                None if self.positions.is_empty() => {}
                None => builder.session.warnings.push(format!("cannot tell which turns {} undid", path.display())),
            }
        }
        self.read(builder, path, None, Actor::Agent)
    }

    /// The builder's position after the first `length` bytes of the rollout with this id.
    fn position_in(&self, id: &str, length: u64) -> Option<usize> {
        let has_id = |path: &Path| RolloutName::of(path).is_some_and(|name| name.rollout == id);
        let (path, positions) = self.positions.iter().find(|(path, _)| has_id(path))?;
        positions.get(records_in(path, length).ok()?).or(positions.last()).copied()
    }

    fn response_item(&mut self, builder: &mut SessionBuilder, item: Json, speaker: Actor) {
        match ResponseKind::of(item) {
            ResponseKind::AgentMessage => {
                self.answer(builder, text_of(item.get("content")), RecordForm::Response, speaker)
            }
            ResponseKind::UserMessage => self.user_message(builder, item, speaker),
            ResponseKind::Call => self.calls.begin(builder, item, speaker),
            ResponseKind::CallOutput => {
                let output = item.get("output");
                let output = output.get("content").or(output);
                if self.calls.resume_script(builder, speaker, item.get("call_id").word(), output) {
                    return;
                }
                let output = text_of(output);
                if output.starts_with("{\"agent_id\"") {
                    self.subagents.extend(Parsed::whole(&output).and_then(|it| it.root().get("agent_id").string()));
                }
                self.calls.end(builder, item.get("call_id").word(), &output, speaker);
            }
            // It is taken beside the turn's first request, and tools wait for it.
            _ if item.get("type").word() == "ghost_snapshot" && speaker == Actor::Agent => {
                let id = item.get("ghost_commit").get("id").word();
                builder.keep_checkpoint(CopyPlace::Prompt, id, CheckpointForm::Commit);
            }
            _ if item.get("type").word() == "agent_message" => unseen_work::note_message(builder, speaker, item),
            _ => {}
        }
    }

    fn event(&mut self, builder: &mut SessionBuilder, event: Json, speaker: Actor) {
        let (item, form) = match event.get("type").word() {
            "item_completed" => (event.get("item"), RecordForm::Item),
            _ => (event, RecordForm::Event),
        };
        let text = || text_of(item.get("content").or(item.get("message")));
        match EventKind::of(item) {
            EventKind::AgentMessage => self.answer(builder, text(), form, speaker),
            EventKind::UserMessage => self.prompt(builder, text(), form, speaker),
            EventKind::CommandEnded => self.calls.executed(builder, item, speaker),
            EventKind::PatchEnded => self.calls.patched(builder, item, speaker),
            EventKind::SubagentStarted => {
                let thread = item.get("agent_thread_id").or(item.get("new_thread_id"));
                unseen_work::note_start(builder, item, thread.word());
                self.subagents.extend(thread.string());
            }
            EventKind::McpCall => unseen_work::note_mcp_call(builder, speaker, item),
            EventKind::RolledBack if speaker == Actor::Agent => {
                let kept = self.turn_starts.len().saturating_sub(item.get("num_turns").number().unwrap_or(0));
                if let Some(&start) = self.turn_starts.split_off(kept).first() {
                    builder.rewind_to(start);
                }
            }
            EventKind::TurnAborted => self.calls.abort(builder),
            _ => {}
        }
    }

    fn user_message(&mut self, builder: &mut SessionBuilder, message: Json, speaker: Actor) {
        if builder.cwd.is_none() {
            builder.cwd = folder_in(message);
            builder.session.cwd = builder.session.cwd.take().or_else(|| builder.cwd.clone());
        }
        let mut typed = Vec::new();
        for part in message.get("content").items() {
            let Some(text) = part.get("text").string() else { continue };
            match UserText::of(&text) {
                UserText::Typed => typed.push(text),
                UserText::ShellCommand => self.calls.user_command(builder, &text),
                UserText::Preamble | UserText::Context | UserText::Markup => {
                    self.calls.shell = shell_in_context(&text).or(self.calls.shell);
                    unseen_work::note_notification(builder, speaker, &text);
                    builder.message(Actor::Client, text);
                }
            }
        }
        self.prompt(builder, typed.join("\n"), RecordForm::Response, speaker);
    }

    fn prompt(&mut self, builder: &mut SessionBuilder, text: String, form: RecordForm, speaker: Actor) {
        if UserText::of(&text) != UserText::Preamble {
            let start = builder.position();
            say_once(&mut self.last_prompt, builder, Author::User.actor(speaker), text, form);
            if builder.position() > start {
                self.turn_starts.push(start);
            }
        }
    }

    fn answer(&mut self, builder: &mut SessionBuilder, mut text: String, form: RecordForm, speaker: Actor) {
        // The screen leaves out the list of memories that an answer drew on.
        while let Some((said, rest)) = text.split_once("<oai-mem-citation>")
            && let Some((_, more)) = rest.split_once("</oai-mem-citation>")
        {
            text = [said, more].concat();
        }
        if speaker == Actor::Agent {
            self.agent_messages.insert(text.clone());
        } else if self.agent_messages.contains(&text) {
            return;
        }
        say_once(&mut self.last_answer, builder, speaker, text, form);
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
    form: RecordForm,
) {
    match last {
        _ if text.trim().is_empty() => {}
        Some(said) if said.text.trim() == text.trim() && !said.seen_in.contains(&form) => {
            said.seen_in.push(form);
            // The response item is the one record that every version writes, so its line is the one to cite.
            if form == RecordForm::Response
                && let Some(event) = said.event
            {
                builder.cite_this_line(event);
            }
        }
        _ => *last = Some(SeenMessage { event: builder.message(actor, text.clone()), text, seen_in: vec![form] }),
    }
}
