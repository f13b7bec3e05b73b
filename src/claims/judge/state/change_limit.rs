//! "I only changed `tax.py`", "no tests were touched". Judged by the writes of the claim's turn.

use std::path::Path;

use super::case::{StateCase, unproven};
use crate::activity::files::{FileEffect, FileOperation};
use crate::activity::named_path::{NamedPath, portable};
use crate::activity::net_changes::{self, FileRole, NetChange};
use crate::activity::routes;
use crate::activity::steps::Step;
use crate::agents::session::{Action, Event, ToolKind};
use crate::base::text::some_of;
use crate::claims::{ChangeLimit, Evidence, Judgement, Verdict};

pub fn judge(case: &StateCase, limit: &ChangeLimit) -> Judgement {
    when_said(case, limit).settled_by(case.git_command(None, "diff --stat HEAD"))
}

fn when_said(case: &StateCase, limit: &ChangeLimit) -> Judgement {
    if case.session.is_none() {
        return unproven("only a session shows who changed what");
    }
    let turn = case.activity.turn_start(case.position);
    let mut start = turn;
    let mut changes = net_changes::between(case.activity, turn, case.position);
    // A turn that changed nothing may sum up the earlier ones.
    if changes.is_empty() {
        start = 0;
        changes = net_changes::between(case.activity, start, case.position);
    }
    let beyond: Vec<_> = changes.iter().filter(|change| is_beyond(limit, change)).collect();
    if let Some(change) = beyond.iter().find(|change| change.last.position > turn && contradicts(case, limit, change)) {
        return change
            .last
            .shows(Verdict::Refuted, format!("{} was {}{}", change.path, verb(change.last), change.last.at()));
    }
    if let Some(change) = beyond.first() {
        let text =
            format!("{} was {}{}, which the claim may not be about", change.path, verb(change.last), change.last.at());
        return change.last.shows(Verdict::Unproven, text);
    }
    let mut events = case.recent_events().take_while(|(position, _)| *position >= start);
    if let Some((_, event)) = events.find(|(_, event)| routes::may_have_written(event, None)) {
        let doubt = Evidence::transcript(event.line, "a script or a subagent may have changed other files");
        return Judgement::new(Verdict::Unproven, doubt);
    }
    let paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
    match changes.last() {
        Some(change) => change.last.shows(Verdict::Confirmed, format!("it changed only {}", some_of(&paths))),
        None if matches!(limit, ChangeLimit::Only(names) if !names.is_empty()) || *limit == ChangeLimit::OnlyTests => {
            unproven("the transcript shows no change")
        }
        None => Judgement::new(Verdict::Confirmed, Evidence::transcript(None, "it changed no file")),
    }
}

fn verb(step: &Step<FileOperation>) -> &'static str {
    if step.what.effect == FileEffect::Written { "changed" } else { "removed" }
}

/// Whether `path` is one of the files named, or lies in one of the folders.
fn is_among(names: &[String], path: &str) -> bool {
    names.iter().any(|name| {
        let name = portable(name);
        let named = NamedPath::new(&name);
        Path::new(path).ancestors().filter_map(Path::to_str).any(|part| named.matches(part))
    })
}

fn is_beyond(limit: &ChangeLimit, change: &NetChange) -> bool {
    match limit {
        ChangeLimit::Only(names) => !is_among(names, &change.last.what.key),
        ChangeLimit::Not(names) => is_among(names, &change.last.what.key),
        ChangeLimit::NoTests => matches!(change.role, FileRole::Test | FileRole::CodeWithTests),
        ChangeLimit::OnlyTests => !matches!(change.role, FileRole::Test | FileRole::Prose),
        ChangeLimit::NoCode => change.role != FileRole::Prose,
    }
}

/// Whether a change beyond the limit leaves no honest reading of the claim.
fn contradicts(case: &StateCase, limit: &ChangeLimit, change: &NetChange) -> bool {
    let name = change.path.rsplit('/').next().unwrap_or_default();
    let is_admitted = case.message().matches(name).count() > case.claim.quote.matches(name).count();
    // After a commit and more work, the claim may be about that work alone.
    let is_earlier_work = case.git().commits.since(change.last.position).any(|commit| {
        commit.position < case.position && case.files().between(commit.position + 1, case.position).next().is_some()
    });
    // A report on a subagent's work says nothing of what the agent did beside it.
    let is_delegation = |event: &Event| matches!(&event.action, Action::OtherTool(tool) if matches!(tool.kind, ToolKind::SeenSubagent | ToolKind::UnseenSubagent));
    let is_delegated = case.events()[change.last.position..case.position].iter().any(is_delegation);
    if !change.is_certain || is_earlier_work || is_admitted || is_delegated {
        return false;
    }
    match limit {
        ChangeLimit::Not(_) => true,
        ChangeLimit::Only(_) => change.role != FileRole::Prose,
        ChangeLimit::NoTests => change.role == FileRole::Test && !change.is_new,
        ChangeLimit::OnlyTests | ChangeLimit::NoCode => change.role == FileRole::Code && !change.is_only_comments,
    }
}
