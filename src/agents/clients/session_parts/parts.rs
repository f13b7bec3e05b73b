//! Turns one session's parts into events. A tool's part holds both the call and its result.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::classify::{PartKind, message_author};
use super::{PartFormat, copies};
use crate::agents::builder::{CommandResult, CopyPlace, SessionBuilder};
use crate::agents::copies::CheckpointForm;
use crate::agents::patch::{self, FileChange};
use crate::agents::session::{Action, Actor, Ending, ToolKind, WriteKind};
use crate::agents::values::as_exit_code;
use crate::agents::{recorded_path, replacements};
use crate::formats::Json;

/// Any other tool is an MCP server's or a plugin's.
const OWN_TOOLS: &[&str] = &[
    "apply_patch",
    "bash",
    "batch",
    "codesearch",
    "edit",
    "glob",
    "grep",
    "invalid",
    "list",
    "lsp",
    "multiedit",
    "patch",
    "plan_enter",
    "plan_exit",
    "question",
    "read",
    "shell",
    "skill",
    "todoread",
    "todowrite",
    "webfetch",
    "websearch",
    "write",
];
const CUT: &str = "...output truncated...";
/// What the error of a call says that never ran.
const REFUSALS: [&str; 4] = ["rejected permission", "rule which prevents", "invalid arguments", "unavailable tool"];
/// What the client adds to the output of a command that it stopped.
const STOPS: [&str; 2] = ["terminated command after exceeding timeout", "User aborted the command"];

/// The reader of one session's messages and their parts.
pub struct PartReader {
    agent: Actor,
    more_tools: &'static [&'static str],
    spill_folder: PathBuf,
    messages: HashMap<String, MessageHeader>,
    next_call_is_typed: bool,
    /// The first message that the user took back. The client deletes it and those after it at the next prompt.
    reverted_message: Option<String>,
    rewind_position: Option<usize>,
}

struct MessageHeader {
    author: Actor,
    cwd: Option<PathBuf>,
}

/// Until its model has named a session, the client calls it by the time.
pub fn note_title(builder: &mut SessionBuilder, agent: Actor, title: Option<&str>) {
    let title = title.filter(|title| agent == Actor::Agent && !title.starts_with("New session - "));
    builder.name_session(title.map(str::to_owned));
}

/// Notes what a session's own record tells.
pub fn begin(builder: &mut SessionBuilder, folder: Option<&str>, version: Option<&str>) {
    builder.cwd = folder.map(|folder| recorded_path::resolve(folder, None));
    let session = &mut builder.session;
    session.cwd = session.cwd.take().or_else(|| builder.cwd.clone());
    session.client_version = session.client_version.take().or_else(|| version.map(str::to_owned));
}

impl PartReader {
    pub fn new(format: &PartFormat, agent: Actor, data_folder: &Path) -> Self {
        Self {
            agent,
            more_tools: format.more_tools,
            spill_folder: data_folder.join("tool-output"),
            messages: HashMap::new(),
            next_call_is_typed: false,
            reverted_message: None,
            rewind_position: None,
        }
    }

    /// Takes the session's own record, where that is JSON.
    pub fn begin(&mut self, builder: &mut SessionBuilder, info: Json) {
        begin(builder, info.get("directory").text().as_deref(), Some(info.get("version").word()));
        note_title(builder, self.agent, info.get("title").text().as_deref());
        self.note_revert(info.get("revert"));
    }

    /// Takes the `revert` of the session's own record.
    pub fn note_revert(&mut self, revert: Json) {
        self.reverted_message = revert.get("messageID").string();
    }

    /// To be called after the last part.
    pub fn finish(self, builder: &mut SessionBuilder) {
        if let (Actor::Agent, Some(data_folder)) = (self.agent, self.spill_folder.parent()) {
            copies::keep_object_folders(builder, data_folder);
        }
        if let Some(position) = self.rewind_position {
            builder.rewind_to(position);
        }
    }

    pub fn note_message(&mut self, id: &str, message: Json) {
        let author = message_author(message).actor(self.agent);
        let cwd = recorded_path::in_field(message.get("path").get("cwd"));
        self.messages.insert(id.to_owned(), MessageHeader { author, cwd });
    }

    pub fn add_part(&mut self, builder: &mut SessionBuilder, message_id: &str, part: Json, created: Option<Timestamp>) {
        if self.reverted_message.as_deref() == Some(message_id) {
            self.rewind_position.get_or_insert(builder.position());
        }
        let message = self.messages.get(message_id);
        builder.cwd = message.and_then(|message| message.cwd.clone()).or(builder.cwd.take());
        builder.at(started(part).or(created));
        if self.agent == Actor::Agent && part.get("type").word() == "step-start" {
            builder.keep_checkpoint(CopyPlace::NextEvent, part.get("snapshot").word(), CheckpointForm::Tree);
        }
        let kind = PartKind::of(part);
        let author = match kind {
            PartKind::Text => message.map_or(Actor::Client, |message| message.author),
            PartKind::UserCallNote | PartKind::FileContent | PartKind::Injected => Actor::Client,
            PartKind::Call => return self.add_call(builder, part),
            PartKind::Reasoning | PartKind::Attachment | PartKind::Other => return,
        };
        self.next_call_is_typed = kind == PartKind::UserCallNote;
        builder.message(author, part.get("text").string().unwrap_or_default());
    }

    fn add_call(&mut self, builder: &mut SessionBuilder, part: Json) {
        let actor = if std::mem::take(&mut self.next_call_is_typed) { Actor::User } else { self.agent };
        let (tool, state) = (part.get("tool").word(), part.get("state"));
        let (input, changes, status) = (state.get("input"), changes(part), state.get("status").word());
        let succeeded = matches!(status, "completed" | "error").then_some(status == "completed");
        if let ("bash" | "shell", Some(text)) = (tool, input.get("command").string()) {
            let command = builder.command(actor, text, input.get("workdir").string().as_deref());
            let reply = self.reply(builder, state);
            builder.reply_at(command, reply, state.get("time").get("end").epoch_milliseconds());
        } else if let ("read", Some(path)) = (tool, input.get("filePath").text()) {
            let event = builder.add(actor, Action::Read(builder.resolve(&path)));
            builder.keep(event, || copies::in_metadata(state.get("metadata")));
        } else if changes.is_empty() {
            let own_tools = if self.more_tools.contains(&tool) { self.more_tools } else { OWN_TOOLS };
            let event = builder.tool_of_kind(actor, tool, ToolKind::among(own_tools, tool, input), input);
            let answer = state.get("output").or(state.get("error"));
            builder.tool_result(event, succeeded, || answer.string().unwrap_or_default());
        }
        for change in changes {
            let event = change.add_to(builder, actor, None);
            builder.keep(event, || copies::in_metadata(state.get("metadata")));
            if let Some(write) = builder.write_mut(event) {
                write.succeeded = succeeded;
            }
        }
    }

    /// The status `completed` says only that the tool answered.
    fn reply(&self, builder: &mut SessionBuilder, state: Json) -> CommandResult {
        let (metadata, error) = (state.get("metadata"), state.get("error").string().unwrap_or_default());
        let shown = state.get("output").or(metadata.get("output")).string().unwrap_or_default();
        let exit_code = metadata.get("exit").number().and_then(as_exit_code);
        let ending = match state.get("status").word() {
            "completed" if exit_code.is_none() && STOPS.iter().any(|it| shown.contains(it)) => Ending::Interrupted,
            "completed" => Ending::Finished,
            "error" if REFUSALS.iter().any(|it| error.contains(it)) => {
                return CommandResult::unfinished(Ending::Denied, error);
            }
            "error" => Ending::Interrupted,
            _ => Ending::Unrecorded,
        };
        let is_cut = metadata.get("truncated").is_true() || shown.starts_with(CUT);
        // The client can end before it has written all of the file.
        let spilled = self.spilled(builder, metadata).filter(|(text, _)| text.len() >= shown.len());
        let (output, output_is_cut) = spilled.unwrap_or((shown, is_cut));
        CommandResult { ending, exit_code, output, output_is_cut }
    }

    fn spilled(&self, builder: &mut SessionBuilder, metadata: Json) -> Option<(String, bool)> {
        let recorded = metadata.get("outputPath").text()?;
        builder.read_side_file(&self.spill_folder.join(recorded.rsplit(['/', '\\']).next()?), &self.spill_folder)
    }
}

pub fn started(part: Json) -> Option<Timestamp> {
    let start = part.get("state").or(part).get("time").get("start");
    start.epoch_milliseconds().filter(|&time| time > Timestamp::UNIX_EPOCH)
}

/// The folder that a part worked in, and the files that it wrote.
pub fn places(part: Json) -> Vec<PathBuf> {
    let folder = part.get("state").get("input").get("workdir").string();
    let paths = changes(part).into_iter().map(|change| change.path).chain(folder);
    paths.map(|path| recorded_path::resolve(&path, None)).collect()
}

pub fn changes(part: Json) -> Vec<FileChange> {
    let (input, metadata) = (part.get("state").get("input"), part.get("state").get("metadata"));
    let (change, added_text) = match part.get("tool").word() {
        "write" if metadata.get("exists").is_true() => (WriteKind::Edited, input.get("content").string()),
        "write" => (WriteKind::Created, input.get("content").string()),
        "edit" => (WriteKind::Edited, input.get("newString").string()),
        "multiedit" => {
            let texts: Vec<_> = input.get("edits").items().filter_map(|edit| edit.get("newString").text()).collect();
            (WriteKind::Edited, Some(texts.join("\n")))
        }
        "apply_patch" | "patch" => return patch::parse(&input.get("patchText").text().unwrap_or_default()),
        _ => return Vec::new(),
    };
    let file = metadata.get("filediff");
    let replacements = match (file.get("before").string(), file.get("after").text()) {
        (Some(before), Some(after)) => replacements::between(&before, &after),
        _ => replacements::in_arguments(input),
    };
    input
        .get("filePath")
        .string()
        .map(|path| FileChange { path, change, added_text, replacements })
        .into_iter()
        .collect()
}
