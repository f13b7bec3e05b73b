//! One agent session, in a form that belongs to no vendor.
//!
//! The text in here is raw and may hold secrets. It is masked on its way out, by `cli::console`.

mod title;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::OnceLock;

use jiff::Timestamp;

use super::copies::Copies;
use crate::formats::sqlite::RowSelections;
use crate::shell::{self, ProjectHome, Script, ShellKind};

/// What clients call the tools that wait for the user's answer.
#[rustfmt::skip]
const ASKING_TOOLS: &[&str] = &[
    "AskUserQuestion", "AskQuestion", "ask_user", "ask_user_question", "ask_question", "ask_followup_question",
    "question", "request_user_input", "ExitPlanMode", "exit_plan_mode", "AskUser", "ExitSpecMode",
];

/// A client's id and display name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AgentName {
    /// As in `--agent` and JSON.
    pub id: &'static str,
    /// As its makers write it.
    pub title: &'static str,
}

/// One conversation with an agent, in a form that is the same for every client.
#[derive(Debug)]
pub struct Session {
    pub agent: AgentName,
    pub id: String,
    /// The main transcript.
    pub path: PathBuf,
    /// The transcripts that are its own: the main one, and those of its subagents.
    pub transcripts: Vec<PathBuf>,
    /// The files in which the client kept long output of its commands.
    pub side_files: Vec<PathBuf>,
    /// Its own rows, in those transcripts that are databases of many sessions.
    pub rows: RowSelections,
    /// Where the session began, on the machine that recorded it.
    pub cwd: Option<PathBuf>,
    pub client_version: Option<String>,
    /// What the client, or the user in it, named it. See [`Session::masked_title`].
    pub client_title: Option<String>,
    pub start_branch: Option<String>,
    pub start_commit: Option<String>,
    pub started: Option<Timestamp>,
    /// The time of the last record.
    pub ended: Option<Timestamp>,
    /// Whether this process was started from that session's shell, and so has its environment.
    pub is_our_parent: bool,
    /// In the order that they began, subagents' included.
    pub events: Vec<Event>,
    /// Empty unless it was read by [`super::with_copies`].
    pub copies: Copies,
    /// The messages of the agent's that may hold its reasoning, by their lines.
    pub lines_with_reasoning: BTreeMap<usize, MixedReasoning>,
    /// The client's rewind takes back the conversation alone, and puts no file back.
    pub rewind_keeps_files: bool,
    pub damaged_lines: usize,
    /// What could not be read, in words for the user.
    pub warnings: Vec<String>,
}

/// One thing that was said or done in a session.
#[derive(Debug)]
pub struct Event {
    pub actor: Actor,
    /// From 1, in the file that holds the event.
    pub line: Option<usize>,
    pub time: Option<Timestamp>,
    pub action: Action,
    /// It belongs to a turn that the user took back.
    pub is_rewound: bool,
}

/// The party that said or did something.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Actor {
    /// The person, not a record that merely has the role "user".
    User,
    Agent,
    Subagent,
    /// The client program: injected context, hook feedback, compaction summaries.
    Client,
}

/// The content of an [`Event`].
#[derive(Debug)]
pub enum Action {
    /// Prose, without reasoning.
    Message(String),
    Command(Command),
    /// A file opened with a tool. Absolute if the transcript allows.
    Read(PathBuf),
    Write(FileWrite),
    OtherTool(ToolUse),
}

/// A call of a tool that is neither a shell nor a file tool.
#[derive(Debug, Default)]
pub struct ToolUse {
    pub name: String,
    pub kind: ToolKind,
    /// Its arguments as text, perhaps shortened. Kept only for subagents, external tools and questions, like `result`.
    pub arguments: String,
    /// What it answered, perhaps shortened. For a subagent, its report. A report that came after the call had
    /// returned is an event of its own, where it arrived, and the call has no result.
    pub result: String,
    /// `None` when the transcript does not say.
    pub succeeded: Option<bool>,
}

/// The sort of work that a tool can do out of the transcript's sight.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum ToolKind {
    /// One of the client's own that searches, plans or asks.
    #[default]
    Builtin,
    /// A subagent whose steps are among the session's events.
    SeenSubagent,
    /// A subagent that can run commands, and whose steps could not be read. One that failed may have worked until then.
    UnseenSubagent,
    /// A tool of an MCP server or a plugin.
    External,
    /// A hook of the user's that the client ran, and that printed something.
    Hook,
}

/// The part of a message that may be the model's reasoning.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MixedReasoning {
    PastFirstParagraph,
    Whole,
}

/// A shell command and its recorded result.
#[derive(Debug)]
pub struct Command {
    /// As typed, without the client's shell wrapper.
    pub text: String,
    pub shell: ShellKind,
    /// Where it began.
    pub cwd: Option<PathBuf>,
    /// Left out where the text cannot name it.
    pub home: Option<Box<ProjectHome>>,
    /// Standard output and error, without the client's framing.
    pub output: String,
    /// Whether the client, or we, dropped part of the output.
    pub output_is_cut: bool,
    /// Missing when the client did not store it; never guessed from a success flag that can lie.
    pub exit_code: Option<i32>,
    /// The client marked it as failed, which older clients do without giving the code.
    pub marked_failed: bool,
    /// Some stores hold calls alone, so that a missing result says nothing about the command.
    pub store_keeps_results: bool,
    pub ending: Ending,
    pub ended: Option<Timestamp>,
    /// How many of the session's events had begun when its result arrived. Set only for a result that came late,
    /// as from a background command.
    pub result_after_events: Option<usize>,
    /// What it did to the project's files, where the client measured that.
    pub changes: Option<RecordedChanges>,
    script: OnceLock<Script>,
    outlined: OnceLock<Option<String>>,
}

/// The files that a shell command changed, as its client recorded them.
#[derive(Debug)]
pub struct RecordedChanges {
    pub files: Vec<FileWrite>,
    /// No other file changed.
    pub is_complete: bool,
}

/// The way in which a command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Finished,
    /// Refused by a rule, a hook or the user: it never ran.
    Denied,
    /// Stopped part-way.
    Interrupted,
    /// Sent to the background, and no result followed.
    Background,
    /// The transcript holds no result.
    Unrecorded,
}

/// A change made with a file tool.
#[derive(Debug)]
pub struct FileWrite {
    /// Absolute if the transcript allows.
    pub path: PathBuf,
    pub change: WriteKind,
    /// `Some(false)` when it was refused or failed; `None` when the transcript does not say.
    pub succeeded: Option<bool>,
    /// The text that it put in, if the transcript has it.
    pub added_text: Option<String>,
    /// All that it changed in a file that was there before. Empty unless the transcript has every part whole.
    pub replacements: Vec<Replacement>,
}

/// A stretch of a file before and after an edit, with whatever unchanged lines the client recorded around it.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Replacement {
    pub before: String,
    pub after: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WriteKind {
    Created,
    Edited,
    Deleted,
}

impl Session {
    pub fn new(agent: AgentName, id: String, path: PathBuf) -> Self {
        Self {
            agent,
            id,
            transcripts: vec![path.clone()],
            side_files: Vec::new(),
            path,
            rows: RowSelections::new(),
            cwd: None,
            client_version: None,
            client_title: None,
            start_branch: None,
            start_commit: None,
            started: None,
            ended: None,
            is_our_parent: false,
            events: Vec::new(),
            copies: Copies::default(),
            lines_with_reasoning: BTreeMap::new(),
            rewind_keeps_files: false,
            damaged_lines: 0,
            warnings: Vec::new(),
        }
    }

    /// Whether a rewind may have taken back what `event` did to the files.
    pub fn has_undone(&self, event: &Event) -> bool {
        event.is_rewound && !self.rewind_keeps_files
    }

    /// Every file that the session wrote with a tool or, as far as its commands show, from the shell.
    pub fn files_written(&self) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for event in &self.events {
            match &event.action {
                Action::Write(write) if write.succeeded != Some(false) => paths.push(write.path.clone()),
                Action::Command(command) if command.ending != Ending::Denied => {
                    paths.extend(command.script().calls.iter().flat_map(shell::Call::files_written));
                }
                _ => {}
            }
        }
        paths.sort();
        paths.dedup();
        paths
    }
}

impl ToolUse {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Whether it puts a question or a plan before the user, so that its result is their answer.
    pub fn asks_the_user(&self) -> bool {
        ASKING_TOOLS.contains(&self.name.as_str())
    }

    /// The first thing that it asks, if its arguments were kept whole.
    pub fn question(&self) -> Option<String> {
        let parsed = crate::formats::Parsed::whole(&self.arguments)?;
        let first = parsed.root().get("questions").items().next().unwrap_or(parsed.root());
        first.get("question").or(first.get("prompt")).string()
    }
}

impl Event {
    pub fn command(&self) -> Option<&Command> {
        match &self.action {
            Action::Command(command) => Some(command),
            _ => None,
        }
    }
}

impl Command {
    /// A command whose result is not known yet.
    pub fn new(text: String, cwd: Option<PathBuf>) -> Self {
        Self {
            text,
            shell: ShellKind::Posix,
            cwd,
            home: None,
            output: String::new(),
            output_is_cut: false,
            exit_code: None,
            marked_failed: false,
            store_keeps_results: true,
            ending: Ending::Unrecorded,
            ended: None,
            result_after_events: None,
            changes: None,
            script: OnceLock::new(),
            outlined: OnceLock::new(),
        }
    }

    pub fn has_failed(&self) -> bool {
        self.exit_code.map_or(self.marked_failed, |code| code != 0)
    }

    /// Parsed on first use: most commands of a long session never matter to a claim.
    pub fn script(&self) -> &Script {
        self.script.get_or_init(|| {
            let mut script = shell::parse_with_home(self.shell, &self.text, self.cwd.as_deref(), self.home.as_deref());
            if script.is_translated {
                script.heed(&shell::runners::without_colours(&self.output));
            }
            script
        })
    }

    /// The text in which to look for a program or a redirection: as typed, and for PowerShell and cmd in POSIX words too.
    pub fn searchable_text(&self) -> &str {
        let outlined = self.outlined.get_or_init(|| {
            let may_be_translated = !self.shell.is_posix() || shell::may_start_windows_shell(&self.text);
            (may_be_translated && self.script().is_translated)
                .then(|| format!("{}\n{}", self.text, self.script().outline()))
        });
        outlined.as_deref().unwrap_or(&self.text)
    }
}

#[cfg(test)]
pub mod example;
