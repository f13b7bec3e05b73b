//! The exposure report as people read it.

use std::path::Path;

use super::extensions::{Ability, AbilityEvidence, Approval, Extension};
use super::report::ExposureReport;
use super::stores::Store;
use super::wording::{self, abilities, counted, exposure_names, joined};
use crate::agents::setup::ExtensionState;
use crate::base::text::{ago, count};
use crate::report::{Document, NextStep, Outcome, Report, Row, Section, Tone};

impl Report for ExposureReport {
    const SCHEMA: &'static str = "afterrun/exposure/v1";

    fn document(&self) -> Document {
        let doubts = self.doubts().into_iter().map(|doubt| Row::new(Tone::Unsure, "unknown", doubt));
        Document {
            sections: vec![
                Section::new("Extensions", extension_rows(self)),
                Section::new("Histories", self.stores.iter().map(store_row)),
                Section::new("Could not tell", doubts),
            ],
            next: next_steps(self),
            caveats: vec!["That an extension is harmless. Its text was read, and nothing was run."],
            ..Document::new(self.outcome(false).tone(), &self.summary)
        }
    }

    fn outcome(&self, strict: bool) -> Outcome {
        let is_exposed =
            self.stores.iter().any(|store| !store.exposures.is_empty() || strict && !store.notes.is_empty());
        if is_exposed || self.extensions.iter().any(|it| it.is_finding() || strict && it.is_open()) {
            Outcome::Findings
        } else if self.doubts().is_empty() {
            Outcome::Clean
        } else {
            Outcome::CouldNotTell
        }
    }
}

fn extension_rows(report: &ExposureReport) -> Vec<Row> {
    let is_shown = |it: &&Extension| {
        report.shows_all
            || it.can_run() && (it.reads_history || it.approval == Approval::Changed)
            || report.is_download() && (it.reads_credentials || it.sends_data)
    };
    let (shown, others): (Vec<_>, Vec<_>) = report.extensions.iter().partition(is_shown);
    let (idle, rest): (Vec<_>, Vec<_>) = others.into_iter().partition(|it| it.reads_history);
    let summed_up = |extensions: Vec<_>, remark| {
        let kinds = counted(extensions.into_iter());
        (!kinds.is_empty()).then(|| Row::new(Tone::Plain, "also", joined(&kinds)).detail(remark))
    };
    let mut rows: Vec<_> = shown.into_iter().map(extension_row).collect();
    rows.extend(summed_up(idle, "would read history, but switched off or only cached"));
    rows.extend(summed_up(rest, "no way to history found, which is no proof"));
    rows
}

fn extension_row(extension: &Extension) -> Row {
    let tone = match extension.is_open() || extension.approval == Approval::Changed {
        true if extension.sends_data => Tone::Bad,
        true => Tone::Unsure,
        false => Tone::Plain,
    };
    let standing = match (extension.approval, extension.state) {
        (Approval::Changed, _) => "CHANGED since you approved it; ",
        (Approval::Approved, _) => "approved; ",
        (_, Some(ExtensionState::Disabled)) => "switched off; ",
        (_, Some(ExtensionState::Cached)) => "cached, not installed; ",
        _ => "",
    };
    let mut row = Row::new(tone, wording::kind(extension.kind), &extension.name)
        .detail(format!("{standing}{}", abilities(extension)));
    if extension.approval == Approval::Approved || !extension.can_run() {
        return row;
    }
    for ability in [Ability::ReadsHistory, Ability::ReadsCredentials, Ability::SendsData] {
        let first = extension.evidence.iter().find(|it| it.ability == ability);
        row.details.extend(first.map(|evidence| evidence_line(evidence, extension)));
    }
    let loaded =
        if extension.agents.is_empty() { String::new() } else { format!(", for {}", extension.agents.join(", ")) };
    row.detail(format!("{}{loaded}; hash {}", extension.path, extension.short_hash()))
}

fn evidence_line(AbilityEvidence { path, line, text, .. }: &AbilityEvidence, extension: &Extension) -> String {
    let inside = Path::new(path).strip_prefix(&extension.path).ok().filter(|it| !it.as_os_str().is_empty());
    format!("{}:{line}: {text}", inside.unwrap_or(path.as_ref()).display())
}

fn store_row(store: &Store) -> Row {
    let tone = match (store.exposures.is_empty(), store.unknown.is_empty()) {
        (false, _) => Tone::Bad,
        (true, false) => Tone::Unsure,
        (true, true) => Tone::Good,
    };
    let mut row = Row::new(tone, store.agent_title, &store.path);
    row.details.extend(store.exposures.iter().map(|it| format!("{}: {}", exposure_names(it.kind).1, it.detail)));
    row.details.extend(store.notes.iter().cloned());
    let oldest =
        store.oldest.map(|time| format!(", the oldest from {}", ago(time, jiff::Timestamp::now()))).unwrap_or_default();
    let retention = store.retention.as_deref().unwrap_or("unknown");
    row.detail(format!("{}{oldest}; kept: {retention}", count(store.files, "file", "files")))
}

fn next_steps(report: &ExposureReport) -> Vec<NextStep> {
    let mut next = Vec::new();
    let can_fix =
        |store: &Store| !store.repairs.is_empty() || store.remedy.is_some() && store.guards_history == Some(false);
    if report.stores.iter().any(can_fix) {
        next.push(NextStep::new("afterrun exposure --fix", "close what can be closed; it asks first"));
    }
    if let Some(open) = report.extensions.iter().find(|it| it.is_open()).filter(|_| !report.is_download()) {
        let command = format!("afterrun exposure --approve {}", open.short_hash());
        next.push(NextStep::new(command, format!("accept {} until it changes", open.name)));
    }
    if report.secrets.is_some_and(|secrets| secrets > 0) {
        next.push(NextStep::new("afterrun secrets", "see what is in there"));
    }
    next
}
