//! What `gh`, `glab` and MCP tools showed of the project's CI.

mod printed;

use jiff::Timestamp;

use super::forge::{forge_words, number_named};
use super::routes::{self, Errand};
use super::steps::{ShellCall, Step, StepResult, Steps, calls_of, gather};
use crate::agents::session::{Ending, Event};
use crate::shell::Call;

/// Words in the name of an MCP tool, or in the path of a request, that asks about CI.
const TOPICS: &[&str] = &["check", "status", "workflow", "actions", "pipeline", "pull_request_read"];

/// One look at CI.
#[derive(Debug, Default)]
pub struct CiReport {
    pub results: Vec<CiResult>,
    /// The number of the pull request that was asked about.
    pub pull_request: Option<u64>,
    /// The branch that was asked about.
    pub branch: Option<String>,
    /// It lists the runs of many commits, newest first.
    pub is_history: bool,
    /// A filter may have dropped some results.
    pub is_filtered: bool,
    /// It shows every check of a pull request.
    pub is_whole: bool,
    /// It started jobs again, so that what was shown before it no longer holds.
    pub is_restart: bool,
}

/// The state of one workflow, job or check.
#[derive(Debug, Default, Clone)]
pub struct CiResult {
    /// Empty where the output gave none.
    pub name: String,
    pub state: CiState,
    pub run: Option<u64>,
    pub commit: Option<String>,
    pub branch: Option<String>,
    /// Of the commit or pull request that it ran for.
    pub title: Option<String>,
    pub created: Option<Timestamp>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum CiState {
    Passed,
    Failed,
    /// Waiting, running or cancelled.
    #[default]
    Unfinished,
    Skipped,
}

impl CiState {
    pub fn named(word: &str) -> Option<Self> {
        Some(match word.to_ascii_lowercase().as_str() {
            "success" | "pass" | "passed" | "✓" | "✅" => Self::Passed,
            "failure" | "fail" | "failed" | "timed_out" | "startup_failure" | "❌" => Self::Failed,
            "pending" | "queued" | "in_progress" | "running" | "waiting" | "requested" | "expected" | "cancelled"
            | "canceled" | "cancel" | "action_required" | "⏳" => Self::Unfinished,
            "skipped" | "skipping" | "neutral" | "manual" => Self::Skipped,
            _ => return None,
        })
    }
}

pub fn reports(events: &[Event]) -> Steps<CiReport> {
    let mut reports = gather(
        events,
        &["gh ", "glab "],
        |ran| Vec::from_iter(report(ran)),
        |name, tool| {
            let is_about_ci = TOPICS.iter().any(|word| name.contains(word)) && name.contains("git");
            let report = CiReport {
                results: if is_about_ci { printed::in_json(&tool.result) } else { Vec::new() },
                is_history: name.contains("list") && !name.contains("job"),
                is_restart: name.contains("rerun") || name.contains("retry_pipeline"),
                ..CiReport::default()
            };
            if report.results.is_empty() && !report.is_restart {
                Vec::new()
            } else {
                vec![(StepResult::Succeeded, report)]
            }
        },
    );
    reports.0.extend(events.iter().enumerate().filter_map(|(position, event)| relayed(position, event)));
    reports.0.sort_by_key(|report| report.position);
    reports
}

/// The report of a project's own script that watches CI.
fn relayed(position: usize, event: &Event) -> Option<Step<CiReport>> {
    let command = event.command().filter(|command| !command.text.contains("gh "))?;
    let ran = routes::script_for(position, event, Errand::Ci)?;
    let results: Vec<_> = command.output.lines().filter_map(printed::in_relayed).collect();
    // It follows any push in the same command.
    let last = calls_of(position, event).next_back().unwrap_or(ran);
    (!results.is_empty()).then(|| last.step(StepResult::Succeeded, CiReport { results, ..CiReport::default() }))
}

fn report(ran: &ShellCall) -> Option<Step<CiReport>> {
    let words = forge_words(ran)?;
    if ran.command.ending == Ending::Denied || ran.has(&["--log", "--log-failed"]) {
        return None;
    }
    let mut report = CiReport::default();
    match words[..] {
        ["run", "rerun", ..] | ["ci", "retry" | "run", ..] | ["workflow", "run", ..] => {
            return Some(ran.step(StepResult::Succeeded, CiReport { is_restart: true, ..report }));
        }
        ["pr", "checks", ..] => report.is_whole = true,
        ["pr", "view", ..] if ran.call.text.contains("statusCheckRollup") => report.is_whole = true,
        ["run" | "ci" | "pipeline", "list", ..] => report.is_history = true,
        ["run", "watch" | "view", ..] | ["ci" | "pipeline", "status" | "get" | "view", ..] => {}
        ["api", path, ..] if TOPICS.iter().any(|word| path.contains(word)) => {
            report.is_history = path.split('?').next().is_some_and(|path| path.ends_with("/runs"));
        }
        _ => return None,
    }
    report.pull_request = words.get(2).filter(|_| words[0] == "pr").and_then(|word| number_named(word));
    let is_branch = |word: &&&str| words[0] == "pr" && report.pull_request.is_none() && !word.contains(['$', '`', ':']);
    // The words hold the values of options too.
    let follows_verb = |word: &&&str| ran.argv().windows(2).any(|pair| pair[0] == words[1] && pair[1] == **word);
    report.branch = words.get(2).filter(is_branch).filter(follows_verb).map(|word| (*word).to_owned());
    let output = &ran.command.output;
    report.results = printed::in_json(output);
    report.results.extend(output.lines().filter_map(printed::in_line));
    let is_reshaped = ran.has(&["--jq", "-q", "--template", "-t"]) || ran.filters().any(|call| call.program() == "jq");
    if report.results.is_empty() && (is_reshaped || matches!(words[0], "ci" | "pipeline")) {
        report.results = output.lines().filter_map(printed::in_free_form).collect();
    }
    // `gh run view --exit-status` also exits 0 for a run that has not ended.
    let status_tells =
        words[..2] == ["pr", "checks"] && !ran.has(&["--json"]) || words[1] == "watch" && ran.has(&["--exit-status"]);
    if report.results.is_empty() && status_tells && ran.outcome(&[]) == StepResult::Succeeded {
        report.results.push(CiResult { state: CiState::Passed, ..CiResult::default() });
    }
    if let Some(run) = words.get(2).filter(|_| words[0] == "run").and_then(|word| word.parse().ok()) {
        report.results.iter_mut().for_each(|result| result.run = result.run.or(Some(run)));
    }
    report.is_filtered = is_filtered(ran, &report);
    report.is_whole &= !report.is_filtered;
    (!report.results.is_empty()).then(|| ran.step(StepResult::Succeeded, report))
}

fn is_filtered(ran: &ShellCall, report: &CiReport) -> bool {
    let lines = ran.command.output.lines().count();
    let drops_lines = |call: &Call| match call.program() {
        "grep" | "rg" | "Select-String" => true,
        // A watch ends with the result of the whole, and a history begins with the newest.
        "head" | "tail" if report.is_whole => {
            let limit = call.args().iter().find_map(|arg| arg.trim_start_matches(['-', 'n']).parse().ok());
            lines >= limit.unwrap_or(10)
        }
        _ => false,
    };
    ran.filters().any(drops_lines) || ran.call.text.contains("select(") && !report.is_history
}
