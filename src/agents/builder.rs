//! Puts a [`Session`] together from what a reader finds. It pairs calls with results, merges threads by time, shows
//! every byte to the sink and bounds memory, so that readers need only know their format.

mod copies;
mod edits;
mod rewinds;
mod tools;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use jiff::Timestamp;

use self::copies::CopyLog;
pub use self::copies::CopyPlace;
pub use self::rewinds::TurnTree;
use self::tools::SubagentNames;
use super::{RawBytesSink, output, recorded_path};
use crate::agents::hooks::is_our_reason;
use crate::agents::session::{Action, Actor, Command, Ending, Event, FileWrite, MixedReasoning, Session, WriteKind};
use crate::base::error::Error;
use crate::base::path::{PathExt, respelled};
use crate::formats::document::{self, JsonDocument};
use crate::formats::jsonl::{Chunks, RecordReader};
use crate::formats::sqlite::{Database, RowSelection, TableRow};
use crate::formats::{Json, Parsed, file};
use crate::shell::{ProjectHome, ShellKind, runners};

/// Past this much output and written text, the oldest is cut down to `AGED_BYTES` each.
const BUDGET_BYTES: usize = 40 << 20;
const AGED_BYTES: usize = 2 << 10;
/// A side file that is longer is taken for a runaway log, and left unread.
const MAX_SIDE_FILE_BYTES: u64 = 256 << 20;

/// A reference to an event that was added to a [`SessionBuilder`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EventHandle(usize);

/// The sort key of an event among all threads: the latest time seen in its thread, then the number of events before it.
type EventOrder = (Option<Timestamp>, usize);

/// The outcome of a command, as the client recorded it.
pub struct CommandResult {
    pub ending: Ending,
    pub exit_code: Option<i32>,
    pub output: String,
    pub output_is_cut: bool,
}

impl CommandResult {
    pub fn finished(exit_code: Option<i32>, output: impl Into<String>) -> Self {
        Self { ending: Ending::Finished, exit_code, output: output.into(), output_is_cut: false }
    }

    pub fn unfinished(ending: Ending, output: impl Into<String>) -> Self {
        Self { ending, ..Self::finished(None, output) }
    }
}

/// A [`Session`] in the making, to which a reader adds events.
pub struct SessionBuilder<'w> {
    pub session: Session,
    /// The folder that the thread being read is in.
    pub cwd: Option<PathBuf>,
    /// The shell that the client takes on Windows, unless its user chose another.
    pub usual_windows_shell: ShellKind,
    sink: RawBytesSink<'w>,
    line: Option<usize>,
    time: Option<Timestamp>,
    /// Never runs backwards within a thread, so that a clock that does cannot reorder it.
    clock: Option<Timestamp>,
    event_orders: Vec<EventOrder>,
    late_results: HashMap<usize, EventOrder>,
    /// The events that the result of each call is about, by the call's id.
    calls: HashMap<String, Vec<EventHandle>>,
    subagents: SubagentNames,
    copies: Option<CopyLog>,
    kept_bytes: usize,
    aged_events: usize,
}

impl<'w> SessionBuilder<'w> {
    pub fn new(session: Session, sink: RawBytesSink<'w>) -> Self {
        Self {
            session,
            cwd: None,
            usual_windows_shell: ShellKind::POWERSHELL,
            sink,
            line: None,
            time: None,
            clock: None,
            event_orders: Vec::new(),
            late_results: HashMap::default(),
            calls: HashMap::default(),
            subagents: SubagentNames::default(),
            copies: None,
            kept_bytes: 0,
            aged_events: 0,
        }
    }

    /// Visits the records of a JSONL transcript. If reading fails part-way, what came before stays, with a warning.
    pub fn read_jsonl(&mut self, path: &Path, visit: impl FnMut(&mut Self, Json)) -> io::Result<()> {
        self.read_jsonl_start(path, u64::MAX, visit).map(|()| self.add_transcript(path))
    }

    /// The same for the first `length` bytes of a file that is not the session's own, such as a fork's parent.
    pub fn read_jsonl_start(
        &mut self,
        path: &Path,
        length: u64,
        mut visit: impl FnMut(&mut Self, Json),
    ) -> io::Result<()> {
        let (mut chunks, mut records) = (Chunks::new(file::open(path)?.take(length)), RecordReader::default());
        while let Ok(Some(chunk)) = chunks.next_chunk().inspect_err(|error| self.warn_unread(path, error)) {
            (self.sink)(chunk);
            records.visit(chunk, |line, record| {
                self.line = Some(line);
                visit(self, record);
            });
        }
        self.session.damaged_lines += records.damaged_lines;
        Ok(())
    }

    /// Visits a file that is one JSON document, or what is left of it: each fault counts as a damaged line.
    pub fn read_json<T>(&mut self, path: &Path, visit: impl FnOnce(&mut Self, &JsonDocument) -> T) -> io::Result<T> {
        let text = self.read_text(path)?;
        let (parsed, faults) = Parsed::salvaged(&text);
        self.session.damaged_lines += faults;
        self.line = None;
        Ok(visit(self, &JsonDocument::new(&text, parsed.root())))
    }

    /// The events that follow were read from `value`, which is part of `document`.
    pub fn cite(&mut self, document: &JsonDocument, value: Json) {
        self.line = document.line_of(value);
    }

    /// The whole text of a transcript.
    pub fn read_text(&mut self, path: &Path) -> io::Result<String> {
        let text = document::read(path)?;
        self.add_transcript(path);
        self.show_raw(text.as_bytes());
        Ok(text)
    }

    /// The events that follow were read from this line of a text.
    pub fn cite_line(&mut self, line: usize) {
        self.line = Some(line);
    }

    fn add_transcript(&mut self, path: &Path) {
        if !self.session.transcripts.iter().any(|known| known == path) {
            self.session.transcripts.push(path.to_owned());
        }
    }

    /// Visits rows of a database that holds other sessions too. They count as the session's history.
    pub fn read_rows(
        &mut self,
        database: &Database,
        selection: RowSelection,
        mut visit: impl FnMut(&mut Self, &TableRow),
    ) -> io::Result<()> {
        self.line = None;
        let outcome = database.visit_rows(&selection, |_, row| {
            row.values().for_each(|(_, value)| self.show_raw(value));
            visit(self, row);
        });
        self.add_rows(database, selection);
        outcome
    }

    /// Counts rows as the session's history without reading them.
    pub fn add_rows(&mut self, database: &Database, selection: RowSelection) {
        self.session.rows.entry(database.path().to_owned()).or_default().push(selection);
    }

    /// Reads output that the client kept in a file of its own, and whether it was cut. Transcripts are not to be
    /// trusted, so the file must really lie in `folder`.
    pub fn read_side_file(&mut self, path: &Path, folder: &Path) -> Option<(String, bool)> {
        let real = path.real().ok()?;
        real.strip_prefix(folder.real().ok()?).ok()?;
        let file = file::open_regular(&real).ok()?;
        self.session.side_files.push(path.to_owned());
        let length = file.metadata().ok().map(|metadata| metadata.len()).filter(|&it| it <= MAX_SIDE_FILE_BYTES)?;
        let (mut chunks, mut text, mut is_cut) = (Chunks::new(file.take(length)), String::new(), false);
        while let Some(chunk) = chunks.next_chunk().ok()? {
            (self.sink)(chunk);
            is_cut |= output::shorten(&mut text, output::KEPT_BYTES);
            text.push_str(&String::from_utf8_lossy(chunk));
        }
        Some((text, is_cut))
    }

    /// For content that a reader fetches by itself.
    pub fn show_raw(&mut self, bytes: &[u8]) {
        (self.sink)(bytes);
    }

    pub fn warn_unread(&mut self, path: &Path, error: &io::Error) {
        self.session.warnings.push(Error::io("read", path, error).cause);
    }

    /// What follows ran beside what was read so far, and is merged with it by time.
    pub fn begin_thread(&mut self) {
        (self.time, self.clock, self.cwd) = (None, None, self.session.cwd.clone());
    }

    /// Sets the time of the record being read.
    pub fn at(&mut self, time: Option<Timestamp>) {
        self.time = time;
        if let Some(time) = time {
            self.clock = Some(self.clock.map_or(time, |clock| clock.max(time)));
            self.session.started = Some(self.session.started.map_or(time, |started| started.min(time)));
            self.session.ended = Some(self.session.ended.map_or(time, |ended| ended.max(time)));
        }
    }

    pub fn time(&self) -> Option<Timestamp> {
        self.time
    }

    /// Sets the thread's folder. The first is the session's.
    pub fn move_to(&mut self, folder: Json) {
        if let Some(folder) = folder.text().filter(|it| !it.is_empty())
            && self.cwd.as_deref().is_none_or(|cwd| cwd.as_os_str() != &*folder)
        {
            // Only a whole path is spelled like the session's folder.
            let model = self.session.cwd.as_deref().filter(|_| Path::new(&*folder).is_rooted());
            let folder = recorded_path::resolve(&folder, model);
            self.session.cwd.get_or_insert_with(|| folder.clone());
            self.cwd = Some(folder);
        }
    }

    pub fn resolve(&self, recorded: &str) -> PathBuf {
        let path = recorded_path::resolve(recorded, self.cwd.as_deref());
        self.session.cwd.as_deref().and_then(|folder| respelled(&path, folder)).unwrap_or(path)
    }

    /// Notes that a part of the message on this line may be the model's reasoning.
    pub fn note_mixed_reasoning(&mut self, part: MixedReasoning) {
        self.session.lines_with_reasoning.extend(self.line.map(|line| (line, part)));
    }

    /// Notes the client's title for the session. A later one replaces it.
    pub fn name_session(&mut self, title: Option<String>) {
        if let Some(title) = title.filter(|title| !title.trim().is_empty()) {
            self.show_raw(title.as_bytes());
            self.session.client_title = Some(title);
        }
    }

    pub fn add(&mut self, actor: Actor, action: Action) -> EventHandle {
        let index = self.session.events.len();
        self.event_orders.push((self.clock, index));
        self.session.events.push(Event { actor, line: self.line, time: self.time, action, is_rewound: false });
        EventHandle(index)
    }

    pub fn message(&mut self, actor: Actor, mut text: String) -> Option<EventHandle> {
        let actor = if actor == Actor::User && is_our_reason(&text) { Actor::Client } else { actor };
        // An agent's words are kept whole, since any of them may be a claim.
        if matches!(actor, Actor::User | Actor::Client) {
            output::shorten(&mut text, output::KEPT_BYTES);
        }
        (!text.trim().is_empty()).then(|| self.add(actor, Action::Message(text)))
    }

    /// A command that began in `folder`, or else in the thread's. Its shell is told from that folder and its wording.
    pub fn command(&mut self, actor: Actor, text: String, folder: Option<&str>) -> EventHandle {
        self.command_in(None, actor, text, folder)
    }

    /// The same, for a client that may name the shell.
    pub fn command_in(
        &mut self,
        shell: Option<ShellKind>,
        actor: Actor,
        text: String,
        folder: Option<&str>,
    ) -> EventHandle {
        let cwd = folder.map(|folder| self.resolve(folder)).or_else(|| self.cwd.clone());
        let mut command = Command::new(text, cwd);
        command.shell =
            shell.unwrap_or_else(|| ShellKind::likely(&command.text, command.cwd.as_deref(), self.usual_windows_shell));
        if command.text.contains(['~', '$', '%']) {
            let project = self.session.cwd.as_ref().or(command.cwd.as_ref());
            command.home = project.and_then(|project| ProjectHome::of(project, &self.session.path)).map(Box::new);
        }
        self.add(actor, Action::Command(command))
    }

    pub fn write(
        &mut self,
        actor: Actor,
        path: PathBuf,
        change: WriteKind,
        mut added_text: Option<String>,
    ) -> EventHandle {
        self.make_room(added_text.as_mut().map_or(0, |text| {
            output::shorten(text, output::KEPT_BYTES);
            text.len()
        }));
        self.add(
            actor,
            Action::Write(FileWrite { path, change, succeeded: None, added_text, replacements: Vec::new() }),
        )
    }

    /// Notes which events the result of call `id` will be about.
    pub fn expect_result(&mut self, id: &str, events: impl IntoIterator<Item = EventHandle>) {
        if !id.is_empty() {
            self.calls.insert(id.to_owned(), events.into_iter().collect());
        }
    }

    pub fn knows_call(&self, id: &str) -> bool {
        self.calls.contains_key(id)
    }

    pub fn events_of(&self, id: &str) -> Vec<EventHandle> {
        self.calls.get(id).cloned().unwrap_or_default()
    }

    pub fn event(&mut self, handle: EventHandle) -> Option<&mut Event> {
        self.session.events.get_mut(handle.0)
    }

    pub fn cite_this_line(&mut self, handle: EventHandle) {
        if let Some(event) = self.session.events.get_mut(handle.0) {
            event.line = self.line;
        }
    }

    pub fn command_mut(&mut self, handle: EventHandle) -> Option<&mut Command> {
        match &mut self.event(handle)?.action {
            Action::Command(command) => Some(command),
            _ => None,
        }
    }

    pub fn write_mut(&mut self, handle: EventHandle) -> Option<&mut FileWrite> {
        match &mut self.event(handle)?.action {
            Action::Write(write) => Some(write),
            _ => None,
        }
    }

    /// Records how a command went, in place of what was known.
    pub fn reply(&mut self, handle: EventHandle, reply: CommandResult) {
        self.reply_at(handle, reply, self.time);
    }

    /// The same, for a result that was found outside the transcript and has a time of its own.
    pub fn reply_at(&mut self, handle: EventHandle, reply: CommandResult, time: Option<Timestamp>) {
        let now = (self.clock.max(time), self.session.events.len());
        let Some(command) = self.command_mut(handle) else { return };
        let is_late = command.ending == Ending::Background && reply.ending != Ending::Background;
        if reply.ending != Ending::Background {
            command.ended = command.ended.or(time);
        }
        (command.ending, command.exit_code) = (reply.ending, reply.exit_code);
        self.set_output(handle, reply.output, reply.output_is_cut);
        if is_late {
            self.late_results.insert(handle.0, now);
        }
    }

    pub fn set_output(&mut self, handle: EventHandle, mut text: String, is_cut: bool) {
        // PowerShell colours its errors, tables and matches even in a pipe.
        if self.command_mut(handle).is_some_and(|command| !command.shell.is_posix()) && text.contains('\x1b') {
            text = runners::without_colours(&text).into_owned();
        }
        let is_cut = output::shorten(&mut text, output::KEPT_BYTES) || is_cut;
        self.make_room(text.len());
        if let Some(command) = self.command_mut(handle) {
            (command.output, command.output_is_cut) = (text, is_cut);
        }
    }

    /// Takes the output so far, and whether it is cut, to pass on in a later [`CommandResult`].
    pub fn take_output(&mut self, handle: EventHandle) -> (String, bool) {
        let taken = self.command_mut(handle).map(|it| (std::mem::take(&mut it.output), it.output_is_cut));
        let (text, is_cut) = taken.unwrap_or_default();
        self.kept_bytes = self.kept_bytes.saturating_sub(text.len());
        (text, is_cut)
    }

    fn make_room(&mut self, bytes: usize) {
        self.kept_bytes += bytes;
        // The latest events are what claims are about, and may still await their results.
        let old_events = self.session.events.len().saturating_sub(32);
        for event in self.session.events.iter_mut().take(old_events).skip(self.aged_events) {
            if self.kept_bytes <= BUDGET_BYTES {
                break;
            }
            self.aged_events += 1;
            let released = match &mut event.action {
                Action::Command(command) => {
                    let length = command.output.len();
                    command.output_is_cut |= output::shorten(&mut command.output, AGED_BYTES);
                    let files = command.changes.iter_mut().flat_map(|changes| &mut changes.files);
                    length + files.map(edits::release_text).sum::<usize>()
                }
                Action::Write(write) => edits::release_text(write),
                Action::OtherTool(tool) => {
                    let length = tool.arguments.len() + tool.result.len();
                    output::shorten(&mut tool.arguments, AGED_BYTES);
                    output::shorten(&mut tool.result, AGED_BYTES);
                    length
                }
                _ => 0,
            };
            self.kept_bytes = self.kept_bytes.saturating_sub(released);
        }
    }

    pub fn finish(self) -> Session {
        let Self { mut session, event_orders, late_results, subagents, copies, .. } = self;
        let mut sorted = event_orders.clone();
        sorted.sort();
        let events_before = |order: EventOrder| sorted.partition_point(|other| *other < order);
        for (index, arrival) in late_results {
            if let Some(Event { action: Action::Command(command), .. }) = session.events.get_mut(index) {
                command.result_after_events = Some(events_before(arrival).max(events_before(event_orders[index]) + 1));
            }
        }
        let mut events: Vec<_> = event_orders.into_iter().zip(session.events).collect();
        events.sort_by_key(|(order, _)| *order);
        subagents.mark_seen(events.iter_mut().map(|((_, index), event)| (*index, event)));
        let first_indices: Vec<_>;
        (first_indices, session.events) = events.into_iter().map(|((_, index), event)| (index, event)).unzip();
        session.copies = copies.map(|log| log.finish(&session.events, &first_indices)).unwrap_or_default();
        rewinds::spread_to_subagents(&mut session.events);
        session
    }
}
