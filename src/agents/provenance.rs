//! Who wrote one part of one record. Each agent answers for its own format.

use jiff::Timestamp;

use super::{HistoryFile, HistoryKind};
use crate::formats::Json;
use crate::formats::sqlite::{Database, TableRow};

/// The kind of source that a piece of text came from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum OriginKind {
    /// The person typed or pasted it.
    User,
    /// A command printed it, or it stood in a file that a tool opened.
    ToolOutput,
    /// The model wrote it, in prose or as a tool's input.
    Agent,
    /// The client saved it unasked.
    Environment,
    #[default]
    Unknown,
}

/// A JSON line, a JSON document or a database cell, with one place in it.
#[derive(Clone, Copy)]
pub struct RecordSite<'a> {
    pub file: &'a HistoryFile,
    /// Absent for a cell that is not JSON.
    pub json: Json<'a>,
    pub cell: Option<RecordCell<'a>>,
    /// That of the cell, for looking up the rows that it refers to.
    pub database: Option<&'a Database>,
    /// The text that `json` was parsed from, from the place on.
    pub rest: &'a str,
}

/// The database cell that holds a record.
#[derive(Clone, Copy)]
pub struct RecordCell<'a> {
    pub table: &'a str,
    pub column: &'a str,
    pub row: &'a TableRow,
}

/// A function that says who wrote the text at an offset in a plain-text transcript.
pub type TextReader = fn(&str, usize) -> Option<Provenance>;

/// The account of how a piece of text came to be in a record.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Provenance {
    pub source: OriginKind,
    /// The record repeats something, and may come before it, so it counts only if the original is gone.
    pub is_echo: bool,
    pub time: Option<Timestamp>,
    /// If the record names one. Otherwise the file's is taken.
    pub session: Option<String>,
    /// If the record itself says.
    pub call: Option<OriginCall>,
    /// What to look for in the transcript to find the call.
    pub call_id: Option<String>,
}

/// The tool call that wrote or printed a piece of text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct OriginCall {
    /// As the client names it.
    pub tool: String,
    pub file: Option<String>,
    pub command: Option<String>,
}

impl<'a> RecordSite<'a> {
    /// Whether the place lies in `value`, which is part of `json`.
    pub fn is_in(&self, value: Json) -> bool {
        value.written_before(self.rest).is_some()
    }

    /// The element of `list` in which the place lies.
    pub(super) fn item_of(&self, list: Json<'a>) -> Json<'a> {
        list.items().find(|&item| self.is_in(item)).unwrap_or_default()
    }

    /// The key and value of the field of `object` in which the place lies.
    pub(super) fn field_of(&self, object: Json<'a>) -> (Json<'a>, Json<'a>) {
        object.fields().find(|&(_, value)| self.is_in(value)).unwrap_or_default()
    }

    /// `None` if the format is not understood.
    pub fn entry(&self) -> Option<Provenance> {
        (self.file.owner()?.provenance_at)(self)
    }
}

impl OriginCall {
    pub(super) fn on_file(tool: &str, file: Option<String>) -> Self {
        Self { tool: tool.to_owned(), file, command: None }
    }

    /// A command that the person ran from the prompt.
    pub(super) fn typed(command: &str) -> Self {
        Self { tool: "!".to_owned(), file: None, command: Some(command.trim().to_owned()) }
    }
}

impl Provenance {
    /// For a call's input, which is the agent's unless it is the text that an edit replaces. That stood in the file.
    pub(super) fn of_input(is_replaced_text: bool) -> Self {
        if is_replaced_text { Self::echo_of(OriginKind::ToolOutput) } else { Self::by(OriginKind::Agent) }
    }

    pub(super) fn by(source: OriginKind) -> Self {
        Self { source, ..Self::default() }
    }

    pub(super) fn echo_of(source: OriginKind) -> Self {
        Self { source, is_echo: true, ..Self::default() }
    }
}

impl HistoryFile {
    /// Whether it is worth asking about a record of this file.
    pub fn has_records(&self) -> bool {
        self.is_understood()
            && matches!(
                self.holds,
                HistoryKind::Transcript | HistoryKind::PromptHistory | HistoryKind::Database | HistoryKind::Other
            )
    }

    /// For a transcript that is plain text, and has no records.
    pub fn text_reader(&self) -> Option<TextReader> {
        self.owner().filter(|_| self.holds == HistoryKind::Transcript)?.text_reader
    }

    /// What the kind of file alone says about anything in it.
    pub fn entry(&self) -> Provenance {
        // A file that is called just "output" is known by its folder.
        let own_stem = self.path.file_stem().filter(|stem| *stem != "output");
        let stem = || own_stem.or_else(|| self.path.parent()?.file_name()).map(|it| it.to_string_lossy().into_owned());
        match self.holds {
            // A log would otherwise count as the origin of what the transcript had first.
            _ if !self.is_understood() => Provenance::echo_of(OriginKind::Unknown),
            HistoryKind::ToolOutput => Provenance { call_id: stem(), ..Provenance::by(OriginKind::ToolOutput) },
            HistoryKind::PreEditCopy => Provenance { call_id: stem(), ..Provenance::echo_of(OriginKind::ToolOutput) },
            HistoryKind::Snapshots => Provenance::echo_of(OriginKind::Environment),
            HistoryKind::Paste => Provenance { call_id: stem(), ..Provenance::echo_of(OriginKind::User) },
            HistoryKind::PromptHistory => Provenance::echo_of(OriginKind::User),
            HistoryKind::Notes => Provenance::echo_of(OriginKind::Agent),
            HistoryKind::ShellSnapshot | HistoryKind::Log | HistoryKind::SignedLog => {
                Provenance::echo_of(OriginKind::Environment)
            }
            HistoryKind::Transcript
            | HistoryKind::Database
            | HistoryKind::Encrypted
            | HistoryKind::Other
            | HistoryKind::Unknown => Provenance::echo_of(OriginKind::Unknown),
        }
    }

    /// What a record of this file that mentions `id` says: the call, or the id under which to look for it.
    pub fn follow(&self, record: Json, id: &str) -> Option<Provenance> {
        (self.owner()?.follow)(record, id)
    }

    fn is_understood(&self) -> bool {
        self.owner().is_some_and(|agent| agent.format.is_some())
    }
}
