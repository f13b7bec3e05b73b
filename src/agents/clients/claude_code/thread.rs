//! Turns the records of a session and of its subagents into events.

use std::io;
use std::path::Path;

use foldhash::HashSet;

use super::background::BackgroundTasks;
use super::classify::{UserText, reply_author};
use super::shell_result::{BashResult, shell_of};
use super::{copies, edits, unseen_work};
use crate::agents::builder::{CommandResult, EventHandle, SessionBuilder, TurnTree};
use crate::agents::clients::file_history::FileHistory;
use crate::agents::session::{Action, Actor, WriteKind};
use crate::agents::{replacements, tagged, text_of};
use crate::base::host::Host;
use crate::formats::Json;
use crate::shell::ShellKind;

pub const WRITING_TOOLS: [&str; 4] = ["Write", "Edit", "MultiEdit", "NotebookEdit"];

/// The reader of one session's transcript and those of its subagents.
pub struct ClaudeReader<'a> {
    project: &'a Path,
    tasks: BackgroundTasks<'a>,
    /// The main transcript echoes these subagents, which are read from their own files.
    subagents_with_files: HashSet<String>,
    subagents_heard_from: HashSet<String>,
    /// Those whose steps the main transcript holds, up to the moment that they went to the background.
    echoed_subagents: HashSet<String>,
    pub has_delegated: bool,
    seen_uuids: HashSet<String>,
    /// Commands without a result yet, by the reply that asked for them. Each begins where the one before ended.
    queued: Vec<(String, EventHandle)>,
    user_command: Option<EventHandle>,
    slash_command: Option<EventHandle>,
    turns: TurnTree,
    backups: FileHistory,
    /// Whether a hook has had a record of its own since the last reply.
    has_hook_record: bool,
    /// Whether this client gives the code of every command that fails.
    states_exit_codes: bool,
    is_named_by_user: bool,
}

impl<'a> ClaudeReader<'a> {
    pub fn new<'n>(host: &'a Host, project: &'a Path, subagent_files: impl Iterator<Item = &'n str>) -> Self {
        Self {
            project,
            tasks: BackgroundTasks::new(host),
            subagents_with_files: subagent_files.map(|name| name.trim_start_matches("agent-").to_owned()).collect(),
            subagents_heard_from: HashSet::default(),
            echoed_subagents: HashSet::default(),
            has_delegated: false,
            seen_uuids: HashSet::default(),
            queued: Vec::new(),
            user_command: None,
            slash_command: None,
            turns: TurnTree::default(),
            backups: FileHistory::default(),
            has_hook_record: false,
            states_exit_codes: false,
            is_named_by_user: false,
        }
    }

    pub fn heard_from(&self, subagent: &str) -> bool {
        self.subagents_heard_from.contains(subagent)
    }

    /// Reads one file, in which `speaker` has the role "assistant".
    pub fn read(&mut self, builder: &mut SessionBuilder, path: &Path, speaker: Actor) -> io::Result<()> {
        builder.read_jsonl(path, |builder, record| self.record(builder, record, speaker))?;
        self.tasks.read_output_files(builder);
        Ok(())
    }

    fn record(&mut self, builder: &mut SessionBuilder, record: Json, speaker: Actor) {
        let [kind, uuid, is_sidechain, time, cwd, message] =
            record.pick(["type", "uuid", "isSidechain", "timestamp", "cwd", "message"]);
        let (kind, uuid) = (kind.word(), uuid.word());
        match kind {
            "file-history-snapshot" => self.backups.add_snapshot(builder, record.get("snapshot")),
            "file-history-delta" => _ = self.backups.add(builder, record.get("trackingPath"), record.get("backup")),
            _ => {}
        }
        if speaker == Actor::Agent {
            self.note_title(builder, kind, record);
        }
        let is_bookkeeping = uuid.is_empty() && !matches!(kind, "user" | "assistant");
        if is_bookkeeping || (!uuid.is_empty() && !self.seen_uuids.insert(uuid.to_owned())) {
            return;
        }
        let speaker = if speaker == Actor::Agent && is_sidechain.is_true() { Actor::Subagent } else { speaker };
        builder.at(time.time());
        builder.move_to(cwd);
        self.note_client(builder, record);
        let start = builder.position();
        self.has_hook_record &= kind != "assistant";
        match kind {
            "assistant" => self.assistant(builder, message, reply_author(record).actor(speaker)),
            "user" => self.user(builder, record, message.get("content"), speaker),
            "attachment" if record.get("attachment").get("type").word() == "queued_command" => {
                let attachment = record.get("attachment");
                self.user_text(builder, attachment, text_of(attachment.get("prompt")), speaker);
            }
            "attachment" if record.get("attachment").get("type").word() == "file" => {
                copies::keep_attached(builder, record.get("attachment").get("content").get("file"));
            }
            "attachment" => self.has_hook_record |= unseen_work::note_hook(builder, record.get("attachment")),
            "system" if record.get("subtype").word() == "local_command" => {
                self.note_local_output(builder, record.get("content").word());
            }
            "system" if !self.has_hook_record => unseen_work::note_stop_hooks(builder, record),
            "progress" => {
                let data = record.get("data");
                let is_echo = self.subagents_with_files.contains(data.get("agentId").word());
                if data.get("type").word() == "agent_progress" && !is_echo {
                    self.record(builder, data.get("message"), Actor::Subagent);
                }
                if builder.position() > start {
                    self.echoed_subagents.insert(data.get("agentId").word().to_owned());
                }
            }
            _ => {}
        }
        if speaker == Actor::Agent {
            self.turns.add(builder, uuid, record.get("parentUuid").word(), start);
        } else if builder.position() > start {
            builder.saw_subagent(record.get("agentId").word());
        }
    }

    /// The name that the user gave stands. A `summary` record is no title: it is often that of another session.
    fn note_title(&mut self, builder: &mut SessionBuilder, kind: &str, record: Json) {
        let field = match kind {
            "custom-title" => "customTitle",
            "ai-title" if !self.is_named_by_user => "aiTitle",
            _ => return,
        };
        self.is_named_by_user |= kind == "custom-title";
        builder.name_session(record.get(field).string());
    }

    fn note_client(&mut self, builder: &mut SessionBuilder, record: Json) {
        let session = &mut builder.session;
        if session.client_version.is_none() {
            let version = record.get("version");
            let numbers = version.word().split('.').map_while(|part| part.parse::<u32>().ok());
            self.states_exit_codes |= numbers.ge([2, 0, 76]);
            session.client_version = version.string();
            session.start_branch = record.get("gitBranch").string().filter(|branch| branch != "HEAD");
        }
    }

    fn assistant(&mut self, builder: &mut SessionBuilder, message: Json, actor: Actor) {
        let content = message.get("content");
        self.slash_command = None;
        builder.message(actor, content.string().unwrap_or_default());
        for block in content.items() {
            let [kind, id, text, name, input] = block.pick(["type", "id", "text", "name", "input"]);
            match kind.word() {
                "text" => drop(builder.message(actor, text.string().unwrap_or_default())),
                "tool_use" if !builder.knows_call(id.word()) => {
                    let event = self.call(builder, actor, name.word(), input);
                    self.tasks.note_call(event, input);
                    builder.expect_result(id.word(), [event]);
                    if builder.command_mut(event).is_some()
                        && let Some(reply) = message.get("id").string()
                    {
                        self.queued.push((reply, event));
                    }
                }
                _ => {}
            }
        }
    }

    fn call(&mut self, builder: &mut SessionBuilder, actor: Actor, tool: &str, input: Json) -> EventHandle {
        self.has_delegated |= matches!(tool, "Task" | "Agent");
        let path = input.get("file_path").or(input.get("notebook_path")).string().map(|path| builder.resolve(&path));
        match (tool, input.get("command").string(), path) {
            ("Bash" | "PowerShell", Some(text), _) => builder.command_in(Some(shell_of(tool)), actor, text, None),
            ("Read" | "NotebookRead", _, Some(path)) => builder.add(actor, Action::Read(path)),
            (_, _, Some(path)) if WRITING_TOOLS.contains(&tool) => {
                let added =
                    |edit: Json| edit.get("content").or(edit.get("new_string")).or(edit.get("new_source")).string();
                let edits: Vec<_> = input.get("edits").items().filter_map(added).collect();
                let creates = tool == "Write" || input.get("old_string").text().is_some_and(|old| old.is_empty());
                let change = if creates { WriteKind::Created } else { WriteKind::Edited };
                let event = builder.write(actor, path, change, Some(added(input).unwrap_or_else(|| edits.join("\n"))));
                builder.set_replacements(event, replacements::in_arguments(input));
                event
            }
            _ => unseen_work::add_call(builder, actor, tool, input),
        }
    }

    fn user(&mut self, builder: &mut SessionBuilder, record: Json, content: Json, speaker: Actor) {
        if let Some(text) = content.string() {
            self.user_text(builder, record, text, speaker);
        }
        for block in content.items() {
            match block.get("type").word() {
                "text" => self.user_text(builder, record, block.get("text").string().unwrap_or_default(), speaker),
                "tool_result" => {
                    for event in builder.events_of(block.get("tool_use_id").word()) {
                        self.result(builder, event, record, block, speaker);
                    }
                }
                _ => {}
            }
        }
    }

    fn user_text(&mut self, builder: &mut SessionBuilder, record: Json, text: String, speaker: Actor) {
        let kind = UserText::of(&text);
        match kind {
            UserText::ShellCommand => {
                builder.usual_windows_shell = ShellKind::Posix;
                let command = tagged(&text, "bash-input").unwrap_or_default();
                self.user_command = Some(builder.command(Actor::User, command.trim().to_owned(), None));
            }
            UserText::ShellOutput => {
                let streams = ["bash-stdout", "bash-stderr"].map(|tag| tagged(&text, tag).unwrap_or_default());
                if let Some(command) = self.user_command.take() {
                    builder.reply(command, CommandResult::finished(None, streams.join("\n").trim()));
                }
            }
            UserText::Reminder | UserText::Injected(_) | UserText::Plain => {
                let actor = kind.author(record).actor(speaker);
                if actor == Actor::Client {
                    self.tasks.notifications(builder, &text);
                    unseen_work::note_reports(builder, speaker, &text);
                }
                self.note_local_output(builder, &text);
                let is_slash_command = text.starts_with("<command-");
                let event = builder.message(actor, text);
                self.slash_command = if is_slash_command { event } else { None };
            }
        }
    }

    /// A slash command such as `/model` prompts nobody, which only the output after it shows.
    fn note_local_output(&mut self, builder: &mut SessionBuilder, text: &str) {
        if text.starts_with("<local-command-std")
            && let Some(command) = self.slash_command.take().and_then(|event| builder.event(event))
        {
            command.actor = Actor::Client;
        }
    }

    fn result(&mut self, builder: &mut SessionBuilder, event: EventHandle, record: Json, block: Json, speaker: Actor) {
        let (details, is_error) = (record.get("toolUseResult"), block.get("is_error").is_true());
        self.subagents_heard_from.extend(details.get("agentId").string());
        copies::keep(builder, event, details);
        if builder.write_mut(event).is_some() {
            edits::note_write(builder, event, details, block.get("content").word(), is_error);
        } else if builder.command_mut(event).is_some() {
            let result = BashResult { record, details, is_error, text: text_of(block.get("content")) };
            self.states_exit_codes |= result.failure().is_some();
            if let Some((id, output_file)) = result.background_task() {
                self.tasks.start(id, event, output_file);
            }
            result.apply(builder, event, self.project, self.states_exit_codes);
            edits::note_shell_changes(builder, event, details.get("bashEditDiff"));
            self.pass_folder_on(builder, event);
        } else if is_error && was_refused(record, block) {
            builder.refuse_tool(event);
        } else {
            let subagent = details.get("agentId").word();
            if self.echoed_subagents.contains(subagent) && details.get("status").word() != "async_launched" {
                builder.saw_subagent(subagent);
            }
            unseen_work::note_result(builder, speaker, event, block, details);
            if !is_error {
                self.tasks.note_result(builder, event, block.get("content"));
            }
        }
    }

    /// A result's folder is the one after its command.
    fn pass_folder_on(&mut self, builder: &mut SessionBuilder, ended: EventHandle) {
        let Some(position) = self.queued.iter().rposition(|&(_, event)| event == ended) else { return };
        let (reply, _) = self.queued.remove(position);
        for &(_, event) in self.queued.iter().skip(position).filter(|(other, _)| *other == reply) {
            let cwd = builder.cwd.clone();
            if let Some(command) = builder.command_mut(event) {
                command.cwd = cwd;
            }
        }
    }
}

/// Whether a call that ended in an error never began. The words of a refusal also follow one that the user stopped.
fn was_refused(record: Json, block: Json) -> bool {
    record.get("toolDenialBeforeRun").is_true()
        || record.get("toolDenialKind").word() == "permission-rule"
        || ["<tool_use_error>", "Agent type '"].iter().any(|start| block.get("content").word().starts_with(start))
}
