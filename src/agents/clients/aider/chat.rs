//! Parts Aider's Markdown into sessions, and those into who said what.

use std::collections::HashMap;
use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use memchr::{memchr_iter, memmem};

use crate::agents::recorded_path;
use crate::base::encoding::strip_bom;

const HEADING: &str = "# aider chat started at ";
const USER_MARK: &str = "#### ";
const CLIENT_MARK: &str = "> ";
/// Ends what the person and Aider write, and so tells it from the model's own headings and quotations.
const LINE_BREAK: &str = "  ";

/// One session's part of the file.
pub struct ChatSection<'a> {
    pub id: String,
    /// Of its heading, in the file.
    pub offset: usize,
    line: usize,
    text: &'a str,
}

/// The writer of a passage of the chat.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Speaker {
    User,
    Model,
    Client,
}

/// A prompt, a reply, or one notice of Aider's, without its marks.
pub struct ChatPassage {
    pub speaker: Speaker,
    pub text: String,
    pub offset: usize,
    pub line: usize,
}

pub fn begins(text: &str) -> bool {
    text.trim_start().starts_with(HEADING)
}

pub fn split(text: &str) -> Vec<ChatSection<'_>> {
    let begins_line = |&at: &usize| {
        let before = text.get(..at).unwrap_or_default();
        strip_bom(before.rsplit('\n').next().unwrap_or_default()).is_empty()
    };
    let mut starts = memmem::find_iter(text.as_bytes(), HEADING).filter(begins_line).peekable();
    let (mut chats, mut counts) = (Vec::new(), HashMap::new());
    let lines_in = |part: &str| memchr_iter(b'\n', part.as_bytes()).count();
    let mut line = 1 + lines_in(starts.peek().and_then(|&first| text.get(..first)).unwrap_or_default());
    while let Some(offset) = starts.next() {
        let text = text.get(offset..starts.peek().copied().unwrap_or(text.len())).unwrap_or_default();
        let time = text.lines().next().and_then(|heading| heading.strip_prefix(HEADING)).unwrap_or_default();
        let id = id_for(time).unwrap_or_else(|| "undated".to_owned());
        let count = *counts.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1);
        chats.push(ChatSection { id: if count > 1 { format!("{id}.{count}") } else { id }, offset, line, text });
        line += lines_in(text);
    }
    chats
}

/// The clock's reading in seconds, as hex: reports show only an id's first eight characters.
fn id_for(local_time: &str) -> Option<String> {
    let reading: Timestamp = format!("{}Z", local_time.trim()).parse().ok()?;
    Some(format!("{:08x}", reading.as_second()))
}

/// When the session with this id began, taking it that the time zone was this machine's.
pub fn start_of(id: &str) -> Option<Timestamp> {
    let reading = Timestamp::from_second(i64::from_str_radix(id.split('.').next()?, 16).ok()?).ok()?;
    TimeZone::system().to_timestamp(TimeZone::UTC.to_datetime(reading)).ok()
}

impl ChatSection<'_> {
    pub fn project(&self) -> Option<PathBuf> {
        let mut announcements = self.passages().take_while(|passage| passage.speaker == Speaker::Client);
        announcements.find_map(|it| Some(recorded_path::resolve(it.text.strip_prefix("Git working dir: ")?, None)))
    }

    pub fn passages(&self) -> impl Iterator<Item = ChatPassage> {
        // An editor may have taken the breaks away, and then the marks alone must do.
        let has_breaks = self.text.lines().any(|line| line.starts_with(CLIENT_MARK) && line.ends_with(LINE_BREAK));
        let is_ended = move |line: &str| !has_breaks || line.ends_with(LINE_BREAK);
        let marked = move |line: &str| match line {
            _ if !is_ended(line) => None,
            _ if line.starts_with(USER_MARK) || line == USER_MARK.trim_end() => Some(Speaker::User),
            _ => line.starts_with(CLIENT_MARK).then_some(Speaker::Client),
        };
        let mut lines = self.lines().skip(1).peekable();
        std::iter::from_fn(move || {
            // A blank line comes before every reply, so a quotation without one is a notice of several lines.
            let follows_gap = std::iter::from_fn(|| lines.next_if(|(.., text)| text.is_empty())).count() > 0;
            let (line, offset, first) = lines.next()?;
            let is_long_notice = !follows_gap && first.starts_with(CLIENT_MARK);
            let speaker = marked(first).unwrap_or(if is_long_notice { Speaker::Client } else { Speaker::Model });
            let mut parts = vec![first];
            while let Some((.., next)) = lines.next_if(|&(.., next)| match speaker {
                Speaker::User => marked(next) == Some(Speaker::User),
                Speaker::Model => marked(next).is_none(),
                Speaker::Client => marked(next).is_none() && parts.last().is_some_and(|last| !is_ended(last)),
            }) {
                parts.push(next);
            }
            Some(ChatPassage { speaker, text: without_marks(speaker, &parts), offset, line })
        })
    }

    /// Each with its number and offset in the file.
    fn lines(&self) -> impl Iterator<Item = (usize, usize, &str)> {
        self.text.split_inclusive('\n').zip(self.line..).scan(self.offset, |next, (text, number)| {
            let offset = std::mem::replace(next, *next + text.len());
            Some((number, offset, text.trim_end_matches(['\n', '\r'])))
        })
    }
}

fn without_marks(speaker: Speaker, lines: &[&str]) -> String {
    let mark = match speaker {
        Speaker::User => USER_MARK,
        Speaker::Client => CLIENT_MARK,
        Speaker::Model => "",
    };
    let bare = lines.iter().map(|line| line.strip_prefix(mark).unwrap_or(line).trim_end());
    bare.collect::<Vec<_>>().join("\n").trim_end().to_owned()
}
