//! The report of `afterrun review`.

use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use super::{ActList, ReviewedBranch};
use crate::activity::{Activity, Machine};
use crate::agents::session::{Action, Event, Session, ToolKind};
use crate::base::text::{ago, count, short_session_id, some_of};
use crate::claims::{self, ClaimsReport, LastCheck};
use crate::report::{
    Document, LocalPaths, NextStep, Outcome, Report, Row, Section, StepKind, TimelineRow, TimelineStep, Tone,
};
use crate::sessions;

/// What one session did, or all the sessions that made a branch.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ReviewReport {
    /// Null without `--branch`.
    branch: Option<String>,
    /// Oldest first.
    sessions: Vec<ReviewedSession>,
    acts: ActList,
    /// How many acts of these sessions were left out, because they went with commits to other branches.
    acts_elsewhere: usize,
    /// The last run of each kind of check that ran.
    checks: Vec<LastCheck>,
    /// What could not be read. It may have held acts.
    warnings: Vec<String>,
    #[serde(skip)]
    local_paths: LocalPaths,
    #[serde(skip)]
    timeline: Vec<TimelineStep>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct ReviewedSession {
    agent: &'static str,
    id: String,
    path: String,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    ended: Option<Timestamp>,
    /// How many shell commands it ran.
    commands: usize,
    /// How many changes it made with file tools.
    edits: usize,
    #[serde(skip)]
    agent_title: &'static str,
}

impl ReviewReport {
    pub const CAVEAT: &str =
        "That no other harm was done. Acts are found by rules, in what the agent's own transcript shows.";

    /// `search_warnings` name what could not be read while looking for the sessions.
    pub fn new(machine: &Machine, branch: Option<&ReviewedBranch>, search_warnings: Vec<String>) -> Self {
        let mut local_paths = LocalPaths::default();
        if let Some(home) = machine.host.home() {
            local_paths.add_home(&home);
        }
        if let Some(repository) = machine.repository {
            local_paths.add_project(repository.root());
        }
        for name in ["USER", "USERNAME"].into_iter().filter_map(|variable| machine.host.var(variable)) {
            local_paths.add_user(&name.to_string_lossy());
        }
        let branch = branch.map(|branch| branch.name.clone());
        Self { branch, warnings: search_warnings, local_paths, ..Self::default() }
    }

    /// Adds a session that came after those already added.
    pub fn add(&mut self, activity: &Activity, machine: Option<&Machine>, branch: Option<&ReviewedBranch>) {
        let Some(session) = activity.session else { return };
        let mut acts = super::acts(activity, machine);
        let all = acts.len();
        acts.retain(|judged| !branch.is_some_and(|branch| branch.is_elsewhere(activity, judged.act.position)));
        self.acts_elsewhere += all - acts.len();
        self.acts.add(activity, acts);
        self.sessions.push(ReviewedSession::of(session));
        claims::update_checks(&mut self.checks, activity, machine);
        self.warnings.extend(gaps(session));
        let is_below_top =
            |cwd: &Path| machine.and_then(|it| it.repository).is_some_and(|it| cwd.starts_with(it.root()));
        if let Some(cwd) = session.cwd.as_deref().filter(|cwd| !is_below_top(cwd)) {
            self.local_paths.add_project(cwd);
        }
    }

    /// Adds the steps of the session that was added last.
    pub fn add_timeline(&mut self, activity: &Activity, machine: Option<&Machine>) {
        if let (Some(session), Some(_)) = (self.sessions.last(), &self.branch) {
            let row = Row::new(Tone::Plain, "session", session.name());
            self.timeline.push(TimelineRow { time: None, line: None, row }.into_step(StepKind::Session));
        }
        let claims = ClaimsReport::on_session(activity, machine, &[]);
        let remarks = self.acts.remarks(activity, self.branch.is_some()).chain(claims.remarks());
        self.timeline.extend(sessions::timeline::steps(activity, remarks));
    }

    /// "fix/rounding · Example session 7f3a91c2, Example session 0c19d4e8".
    fn scope(&self) -> Option<String> {
        let names: Vec<_> = self.sessions.iter().map(ReviewedSession::name).collect();
        let names = (!names.is_empty()).then(|| some_of(&names));
        self.branch.iter().cloned().chain(names).reduce(|branch, names| format!("{branch} · {names}"))
    }

    fn context(&self) -> Option<String> {
        let ended = self.sessions.last().and_then(|session| session.ended);
        let ended = ended.map(|ended| format!(", last active {}", ago(ended, Timestamp::now())));
        Some(self.scope()? + &ended.unwrap_or_default())
    }

    fn elsewhere_row(&self) -> Option<Row> {
        let acts = count(self.acts_elsewhere, "more act", "more acts");
        let subject = format!("{acts} went with commits to other branches, and `--session` lists those");
        (self.acts_elsewhere > 0).then(|| Row::new(Tone::Plain, "note", subject))
    }

    fn headline(&self) -> String {
        if let Some(findings) = self.acts.finding_count() {
            return format!("NEEDS A LOOK: {findings}. {}", self.acts.headlines().join(" "));
        }
        let commands = count(self.sessions.iter().map(|session| session.commands).sum(), "command", "commands");
        let edits = count(self.sessions.iter().map(|session| session.edits).sum(), "edit", "edits");
        match self.acts.doubt_headline() {
            _ if self.sessions.is_empty() => "No agent session was found, so nothing was reviewed.".to_owned(),
            None if self.warnings.is_empty() => format!("No finding in {commands} and {edits}."),
            None => format!("CANNOT TELL: no finding in {commands} and {edits}, but not everything could be read."),
            Some(doubt) => doubt,
        }
    }
}

impl ReviewedSession {
    fn name(&self) -> String {
        format!("{} session {}", self.agent_title, short_session_id(&self.id))
    }

    fn of(session: &Session) -> Self {
        let is_edit = |event: &&Event| matches!(&event.action, Action::Write(write) if write.succeeded != Some(false));
        Self {
            agent: session.agent.id,
            id: session.id.clone(),
            path: session.path.to_string_lossy().into_owned(),
            ended: session.ended,
            commands: session.events.iter().filter_map(Event::command).count(),
            edits: session.events.iter().filter(is_edit).count(),
            agent_title: session.agent.title,
        }
    }
}

/// The parts of a session that could not be read, and so not reviewed.
pub fn gaps(session: &Session) -> Vec<String> {
    let mut gaps = session.warnings.clone();
    let id = short_session_id(&session.id);
    if session.damaged_lines > 0 {
        gaps.push(format!("{} in session {id}", count(session.damaged_lines, "damaged line", "damaged lines")));
    }
    let mut unseen = session.events.iter().filter(|event| match &event.action {
        Action::OtherTool(tool) => tool.kind == ToolKind::UnseenSubagent,
        _ => false,
    });
    if let Some(first) = unseen.next() {
        let line = first.line.map(|line| format!(", from line {line}")).unwrap_or_default();
        gaps.push(format!("subagents worked in session {id}{line}, and their steps were not recorded"));
    }
    let keeps_no_results = |event: &Event| event.command().is_some_and(|command| !command.store_keeps_results);
    if session.events.iter().any(keeps_no_results) {
        gaps.push(format!("the transcript of session {id} holds no results, so it cannot show what had failed"));
    }
    gaps
}

impl Report for ReviewReport {
    const SCHEMA: &'static str = "afterrun/review/v1";

    fn document(&self) -> Document {
        let (outcome, names_session) = (self.outcome(false), self.branch.is_some());
        let failures: Vec<_> = self.checks.iter().filter_map(LastCheck::failure_headline).map(str::to_owned).collect();
        let tone = if outcome == Outcome::Clean && !failures.is_empty() { Tone::Unsure } else { outcome.tone() };
        // When all is well, a sentence stands for the rows.
        let passed = if outcome == Outcome::Clean { claims::all_passed(&self.checks) } else { None };
        let check_rows = if passed.is_some() { Vec::new() } else { self.checks.iter().map(LastCheck::row).collect() };
        let headline: Vec<_> = [self.headline()].into_iter().chain(failures).chain(passed).collect();
        let mut document = Document::new(tone, headline.join(" "));
        document.context = self.context();
        document.sections = vec![
            Section::new("The agent did", self.acts.finding_rows(names_session)),
            Section::new("Not read", self.warnings.iter().map(|warning| Row::new(Tone::Unsure, "", warning))),
            Section::new("Last runs", check_rows),
            Section::new(
                "Listed, and no finding",
                self.acts.listed_rows(names_session).into_iter().chain(self.elsewhere_row()),
            ),
        ];
        (document.caveats, document.timeline) = (vec![Self::CAVEAT], self.timeline.clone());
        if self.sessions.is_empty() {
            document.next.push(NextStep::new("afterrun sessions", "list the sessions of other folders"));
        }
        document
    }

    fn comment(&self) -> Option<(Document, &LocalPaths)> {
        // It is read later, by someone who never ran the command.
        let context = Some(format!("afterrun review · {}", self.scope().as_deref().unwrap_or("no session")));
        let mut document = Document { context, ..self.document() };
        document.sections.first_mut()?.rows = self.acts.public_finding_rows(self.branch.is_some());
        Some((document, &self.local_paths))
    }

    fn outcome(&self, strict: bool) -> Outcome {
        let is_unsure = self.sessions.is_empty() || !self.warnings.is_empty();
        self.acts.outcome(strict).max(if is_unsure { Outcome::CouldNotTell } else { Outcome::Clean })
    }
}
