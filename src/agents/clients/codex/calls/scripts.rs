//! Follows code-mode scripts to their ends. The client's records of what a script does carry other ids, so only order
//! and text link them.

use std::path::Path;

use jiff::Timestamp;

use super::{CodexCalls, add_writes};
use crate::agents::builder::{CommandResult, EventHandle, SessionBuilder};
use crate::agents::clients::codex::code_mode::{ScriptOutput, ScriptPlan, ScriptRequest};
use crate::agents::patch;
use crate::agents::session::{Actor, Ending, ToolKind};
use crate::formats::Json;

/// A script that has not ended.
pub struct CodeModeCall {
    /// The call whose output will tell more: its own, or a `wait`.
    awaited_call: String,
    source: String,
    plan: ScriptPlan,
    /// Those of each call in the plan. One that may not be made has none yet.
    events: Vec<Vec<EventHandle>>,
    output: ScriptOutput,
    began: Option<Timestamp>,
    /// The client has recorded a command or a patch itself since it began, and so records them all.
    pub has_recorded_commands: bool,
    pub has_recorded_patches: bool,
}

impl CodexCalls {
    pub(super) fn begin_script(&mut self, builder: &mut SessionBuilder, actor: Actor, id: &str, source: &str) {
        let (plan, mut events) = (ScriptPlan::of(source), Vec::new());
        for call in &plan.calls {
            events.push(if call.is_conditional { Vec::new() } else { self.add_request(builder, actor, &call.request) });
        }
        self.scripts.push(CodeModeCall {
            awaited_call: id.to_owned(),
            source: source.to_owned(),
            plan,
            events,
            output: ScriptOutput::default(),
            began: builder.time(),
            has_recorded_commands: false,
            has_recorded_patches: false,
        });
    }

    fn add_request(&mut self, builder: &mut SessionBuilder, actor: Actor, request: &ScriptRequest) -> Vec<EventHandle> {
        match request {
            ScriptRequest::Command { text, folder } => {
                self.command(builder, actor, None, text.clone(), folder.as_deref())
            }
            ScriptRequest::Poll(process) => Vec::from_iter(self.processes.get(process).copied()),
            ScriptRequest::Patch(text) => add_writes(builder, actor, patch::parse(text), None),
        }
    }

    /// Takes a call of `wait`, whose output goes on with that of the script in `cell`.
    pub(super) fn await_script(&mut self, id: &str, cell: Json) {
        let cell = cell.string().or_else(|| Some(cell.number::<u64>()?.to_string()));
        if let Some(script) = self.scripts.iter_mut().rfind(|script| cell.is_some() && script.output.cell == cell) {
            id.clone_into(&mut script.awaited_call);
        }
    }

    /// The write to `path` that a running script asked for, and that the client has not reported on.
    pub(super) fn planned_write(&self, builder: &mut SessionBuilder, path: &Path) -> Option<EventHandle> {
        let mut events = self.scripts.iter().rev().flat_map(|script| script.events.iter().flatten().copied());
        events.find(|&event| builder.write_mut(event).is_some_and(|it| it.succeeded.is_none() && it.path == path))
    }

    /// Takes what the model was shown, and says whether it was a script's output.
    pub fn resume_script(&mut self, builder: &mut SessionBuilder, actor: Actor, id: &str, shown: Json) -> bool {
        let Some(position) = self.scripts.iter().position(|script| script.awaited_call == id) else { return false };
        let mut script = self.scripts.remove(position);
        if shown.word().starts_with("aborted") {
            self.abort(builder);
            return true;
        }
        let has_yielded = script.output.cell.is_some();
        script.output.add(shown);
        // The time between two waits is in neither's header.
        if has_yielded && let Some((began, now)) = script.began.zip(builder.time()) {
            script.output.milliseconds = script.output.milliseconds.max(now.as_millisecond() - began.as_millisecond());
        }
        if script.output.cell.is_none() {
            self.end_script(builder, actor, script);
            return true;
        }
        for &event in script.events.iter().flatten() {
            if builder.command_mut(event).is_some_and(|command| command.ending == Ending::Unrecorded) {
                builder.reply(event, CommandResult::unfinished(Ending::Background, ""));
            }
        }
        self.scripts.push(script);
        true
    }

    fn end_script(&mut self, builder: &mut SessionBuilder, actor: Actor, script: CodeModeCall) {
        let (plan, output) = (&script.plan, &script.output);
        let answers = plan.answers(output);
        let is_told_apart = answers.is_some();
        let mut answers = answers.unwrap_or_default().into_iter();
        let mut has_unread_runs = plan.has_unreadable_calls;
        for (call, mut events) in plan.calls.iter().zip(script.events) {
            let answer = answers.next().flatten();
            let is_patch = matches!(call.request, ScriptRequest::Patch(_));
            let is_recorded = if is_patch { script.has_recorded_patches } else { script.has_recorded_commands };
            if call.is_conditional && !is_recorded && (answer.is_some() || is_patch && output.is_completed) {
                events = self.add_request(builder, actor, &call.request);
            }
            for &event in &events {
                if output.error.contains("patch")
                    && let Some(write) = builder.write_mut(event)
                {
                    write.succeeded = write.succeeded.or(Some(false));
                }
            }
            has_unread_runs |= !is_patch && (events.is_empty() || !is_told_apart);
            if let Some((&event, answer)) = events.iter().find(|event| self.open.contains(event)).zip(answer) {
                self.take_output(builder, event, answer);
            }
        }
        let only_patches = !script.source.contains("_command") && !script.source.contains("write_stdin");
        if has_unread_runs && !script.has_recorded_commands && !(only_patches && script.has_recorded_patches) {
            let event = builder.tool_with_text(actor, "exec", ToolKind::External, script.source);
            builder.tool_result(event, None, || output.text());
        }
    }
}
