//! The inbox as it is shown.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::InboxOptions;
use super::reason::{InboxReason, ReasonKind};
use crate::base::host::Host;
use crate::base::suggest;
use crate::base::text::{count, excerpt, operands, option_with};
use crate::report::{Document, NextStep, Outcome, Report, Row, Section, Tone, capped};

const TITLE_LENGTH: usize = 36;
const REASON_LENGTH: usize = 120;
/// A longer name or id pushes only its own line aside.
const MAX_COLUMN_WIDTH: usize = 24;
const MAX_DOUBTS: usize = 8;

/// The report of `afterrun inbox`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Inbox {
    #[cfg_attr(test, schemars(with = "String"))]
    since: Timestamp,
    counts: InboxCounts,
    /// The sessions that need the user, the most urgent first. With `--all` the others follow, the latest first.
    items: Vec<InboxItem>,
    doubts: Vec<InboxDoubt>,
    #[serde(skip)]
    home: Option<PathBuf>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct InboxCounts {
    sessions: usize,
    /// A session's folder counts as one if it lies in none.
    repositories: usize,
    need_you: usize,
    done: usize,
    /// Those marked done whose work is still only on this machine.
    done_at_risk: usize,
    /// The secrets that a scrub erased and that are not marked revoked, from any session.
    erased_secrets: usize,
    /// Those whose last test run failed, where the user has changed that code since and no run on record has passed.
    unproven_fixes: usize,
}

/// One session.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct InboxItem {
    /// Its id.
    pub session: String,
    pub agent: &'static str,
    pub title: Option<String>,
    /// The top of the worktree in which it began, or else that folder.
    pub repository: Option<String>,
    /// If not, it is judged by its transcript.
    pub folder_exists: bool,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub ended: Option<Timestamp>,
    /// The most urgent first. A session that is marked done keeps them.
    pub reasons: Vec<InboxReason>,
    pub done: bool,
    /// The id of the session that was resumed from it, and is judged in its place.
    pub continued_in: Option<String>,
    #[serde(skip)]
    pub has_unproven_fix: bool,
    #[serde(skip)]
    pub agent_title: &'static str,
    #[serde(skip)]
    pub short_id: String,
}

/// Something that could not be told.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct InboxDoubt {
    pub reason: String,
    /// The ids of the sessions that it bears on, where they are known.
    pub sessions: Vec<String>,
    /// The short id of its one session, or a count.
    #[serde(skip)]
    pub label: String,
}

impl Inbox {
    pub(super) fn of(
        host: &Host,
        options: &InboxOptions,
        mut items: Vec<InboxItem>,
        doubts: Vec<InboxDoubt>,
        erased: usize,
    ) -> Self {
        let done = || items.iter().filter(|item| item.done);
        let counts = InboxCounts {
            sessions: items.len(),
            repositories: items.iter().filter_map(|item| item.repository.as_ref()).collect::<HashSet<_>>().len(),
            need_you: items.iter().filter(|item| item.urgency().is_some()).count(),
            done: done().count(),
            done_at_risk: done().filter(|item| item.reasons.iter().any(|it| it.kind == ReasonKind::Work)).count(),
            erased_secrets: erased,
            unproven_fixes: items.iter().filter(|item| item.has_unproven_fix).count(),
        };
        items.retain(|item| options.all || item.urgency().is_some());
        items.sort_by_cached_key(|it| (it.urgency().is_none(), it.urgency(), Reverse(it.ended), it.session.clone()));
        Self { since: options.since, counts, items, doubts, home: host.home() }
    }

    /// Whether there is nothing to tell, not even a doubt.
    pub fn is_empty(&self) -> bool {
        self.counts.sessions == 0 && self.doubts.is_empty()
    }

    /// Whether a note tells of something that is still open.
    fn has_advisory(&self) -> bool {
        self.counts.done_at_risk + self.counts.erased_secrets + self.counts.unproven_fixes > 0
    }

    fn headline(&self) -> String {
        let InboxCounts { sessions, repositories, need_you, .. } = self.counts;
        let since = self.since.to_zoned_datetime(TimeZone::system());
        let is_this_year = since.year() == Timestamp::now().to_zoned_datetime(TimeZone::system()).year();
        let since = since.strftime(if is_this_year { "%a %-d %b" } else { "%-d %b %Y" });
        let found = match repositories {
            _ if sessions == 0 => "no session was found".to_owned(),
            0 => count(sessions, "session", "sessions"),
            _ => {
                format!("{} in {}", count(sessions, "session", "sessions"), count(repositories, "project", "projects"))
            }
        };
        let verdict = match need_you {
            0 if !self.doubts.is_empty() => " CANNOT TELL whether any needs you.".to_owned(),
            0 if sessions == 0 => String::new(),
            0 => " None needs you.".to_owned(),
            _ => format!(" {} you.", count(need_you, "needs", "need")),
        };
        format!("Since {since}: {found}.{verdict}")
    }

    fn rows(&self) -> Vec<Row> {
        let columns: Vec<_> =
            self.items.iter().map(|it| [it.short_id.as_str(), it.project(), it.agent_title]).collect();
        let widest = |at: usize| {
            columns.iter().map(|cells| cells[at].width()).filter(|width| *width <= MAX_COLUMN_WIDTH).max().unwrap_or(0)
        };
        let widths = [0, 1, 2].map(widest);
        let row = |(item, cells): (&InboxItem, &[&str; 3])| {
            let padded =
                |(cell, width): (&&str, usize)| format!("{cell}{}", " ".repeat(width.saturating_sub(cell.width())));
            let label = cells.iter().zip(widths).map(padded).collect::<Vec<_>>().join("  ");
            let is_in_doubt = self.doubts.iter().any(|doubt| doubt.sessions.contains(&item.session));
            item.row(label.trim_end(), is_in_doubt)
        };
        self.items.iter().zip(&columns).map(row).collect()
    }

    fn doubt_rows(&self) -> Vec<Row> {
        let row = |doubt: &InboxDoubt| Row::new(Tone::Unsure, &doubt.label, &doubt.reason);
        capped(self.doubts.iter().map(row), MAX_DOUBTS, Tone::Unsure, "")
    }

    fn notes(&self) -> Vec<Row> {
        let InboxCounts { done, done_at_risk, erased_secrets, unproven_fixes, .. } = self.counts;
        let mut notes = Vec::new();
        if done > 0 {
            let at_risk = format!("; the work of {done_at_risk} is still only on this machine");
            let at_risk = if done_at_risk > 0 { at_risk.as_str() } else { "" };
            notes.push(format!("{} marked done{at_risk}", count(done, "session is", "sessions are")));
        }
        if unproven_fixes > 0 {
            let sessions = count(unproven_fixes, "session", "sessions");
            notes.push(format!(
                "{sessions} ended on failing tests; you changed that code since, but no pass is on record"
            ));
        }
        if erased_secrets > 0 {
            let secrets = count(erased_secrets, "erased secret is", "erased secrets are");
            notes.push(format!("{secrets} still to be revoked: see `afterrun secrets`"));
        }
        notes.into_iter().map(|note| Row::new(Tone::Plain, "note", note)).collect()
    }

    fn as_typed(&self, folder: &str) -> String {
        match self.home.as_ref().and_then(|home| Path::new(folder).strip_prefix(home).ok()?.to_str()) {
            Some(inside) => suggest::shell().in_home(inside),
            None if folder.starts_with('-') => suggest::shell().path(&format!("./{folder}")),
            None => suggest::shell().path(folder),
        }
    }

    fn next_steps(&self) -> Vec<NextStep> {
        let Some(first) = self.items.first().filter(|item| item.urgency().is_some()) else { return Vec::new() };
        let look = suggest::runnable(format!("afterrun {}", option_with("--session", &first.short_id)));
        let look = match first.repository.as_deref().filter(|_| first.folder_exists) {
            // The main screen judges the repository that it is run in.
            Some(folder) => suggest::shell().in_folder(&self.as_typed(folder), &look),
            None => look,
        };
        let dismiss = format!("afterrun done {}", operands(&[&first.short_id]));
        vec![NextStep::new(look, "see the first"), NextStep::new(dismiss, "dismiss it until something new happens")]
    }
}

impl InboxItem {
    /// The kind of its first reason, if it needs the user.
    fn urgency(&self) -> Option<ReasonKind> {
        self.reasons.first().filter(|_| !self.done).map(|reason| reason.kind)
    }

    /// The name of its folder, or of the project whose `.worktrees` hold that. The path may be another system's.
    fn project(&self) -> &str {
        let folder = self.repository.as_deref().unwrap_or_default();
        let folder = folder.split_once(".worktrees").map_or(folder, |(project, _)| project);
        folder.rsplit(['/', '\\']).find(|name| !name.is_empty()).unwrap_or(folder)
    }

    fn row(&self, label: &str, is_in_doubt: bool) -> Row {
        let title = self.title.as_ref().map_or("untitled".into(), |it| format!("\"{}\"", excerpt(it, TITLE_LENGTH)));
        let (tone, text) = match self.urgency() {
            Some(ReasonKind::Question) => (Tone::Unsure, self.reasons_text()),
            Some(_) => (Tone::Bad, self.reasons_text()),
            None if self.done && self.reasons.is_empty() => (Tone::Plain, "marked done".to_owned()),
            None if self.done => (Tone::Plain, format!("marked done; {}", self.reasons_text())),
            None if self.continued_in.is_some() => (Tone::Plain, "resumed as a later session".to_owned()),
            None if is_in_doubt => (Tone::Unsure, "cannot tell".to_owned()),
            None if self.has_unproven_fix => (Tone::Plain, "its tests failed; you changed that code since".to_owned()),
            None => return Row::new(Tone::Plain, label, title),
        };
        Row::new(tone, label, title).detail(text)
    }

    /// The first reason of each kind, and all that are about its work.
    fn reasons_text(&self) -> String {
        let kinds = self.reasons.chunk_by(|a, b| a.kind == b.kind && a.kind != ReasonKind::Work);
        let parts = kinds.map(|reasons| match (excerpt(&reasons[0].summary, REASON_LENGTH), reasons.len() - 1) {
            (first, 0) => first,
            (first, more) => format!("{first} (and {more} more)"),
        });
        parts.collect::<Vec<_>>().join("; ")
    }
}

impl Report for Inbox {
    const SCHEMA: &'static str = "afterrun/inbox/v1";

    fn document(&self) -> Document {
        let is_plain = self.counts.sessions == 0 || self.has_advisory();
        let tone = match self.outcome(false) {
            Outcome::Clean if is_plain => Tone::Plain,
            outcome => outcome.tone(),
        };
        Document {
            sections: vec![
                Section::new("", self.rows()).headed(["Session", "Title", "Why"]),
                Section::new("Could not tell", self.doubt_rows()),
                Section::new("", self.notes()),
            ],
            next: self.next_steps(),
            ..Document::new(tone, self.headline())
        }
    }

    fn outcome(&self, strict: bool) -> Outcome {
        if self.counts.need_you > 0 || strict && self.has_advisory() {
            Outcome::Findings
        } else if self.doubts.is_empty() {
            Outcome::Clean
        } else {
            Outcome::CouldNotTell
        }
    }
}
