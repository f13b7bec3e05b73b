//! The forms in which CI results are printed.

use serde_json::Value;

use super::{CiResult, CiState};
use crate::activity::git::is_id;
use crate::activity::printed_json::{number_at, text_at, values_in};

/// The keys under which an answer holds runs, jobs or checks.
const LISTS: &[&str] = &["statusCheckRollup", "check_runs", "workflow_runs", "statuses", "jobs", "checks"];
const SUMMARIES: &[(&str, CiState)] = &[
    ("All checks were successful", CiState::Passed),
    ("Some checks were not successful", CiState::Failed),
    ("Some checks are still pending", CiState::Unfinished),
];

pub fn in_json(text: &str) -> Vec<CiResult> {
    let mut results = Vec::new();
    values_in(text).iter().for_each(|value| add_json(value, &mut results));
    results
}

fn add_json(value: &Value, results: &mut Vec<CiResult>) {
    if let Some(items) = value.as_array() {
        return items.iter().for_each(|item| add_json(item, results));
    }
    let text = |pointers: &[&str]| text_at(value, pointers).map(str::to_owned);
    // GitHub calls a commit that has no statuses pending.
    if let Some(state) = text_at(value, &["/conclusion", "/bucket", "/state", "/status"])
        && value["total_count"] != 0
        && let Some(state) = CiState::named(state).or(state.eq_ignore_ascii_case("error").then_some(CiState::Failed))
    {
        results.push(CiResult {
            name: text(&["/name", "/workflowName", "/context"]).unwrap_or_default(),
            state,
            run: number_at(value, &["/databaseId", "/run_id"]),
            commit: text(&["/headSha", "/head_sha", "/sha"]),
            branch: text(&["/headBranch", "/head_branch", "/ref"]),
            title: text(&["/displayTitle", "/display_title"]),
            created: text_at(value, &["/createdAt", "/created_at"]).and_then(|time| time.parse().ok()),
        });
    }
    LISTS.iter().filter_map(|key| value.get(key)).for_each(|list| add_json(list, results));
}

/// A line in one of `gh`'s own forms.
pub fn in_line(line: &str) -> Option<CiResult> {
    let named = |name: &str, state| CiResult { name: name.trim().to_owned(), state, ..CiResult::default() };
    match line.trim_end().split('\t').collect::<Vec<_>>()[..] {
        // `gh run list`
        [status, conclusion, title, workflow, branch, _, run, ref rest @ ..] => {
            return Some(CiResult {
                run: run.parse().ok(),
                branch: Some(branch.to_owned()),
                title: Some(title.to_owned()),
                created: rest.last().and_then(|time| time.parse().ok()),
                ..named(workflow, CiState::named(conclusion).or(CiState::named(status))?)
            });
        }
        // `gh pr checks`
        [name, state, ..] => return Some(named(name, CiState::named(state)?)),
        _ => {}
    }
    if let Some((_, state)) = SUMMARIES.iter().find(|(summary, _)| line.starts_with(summary)) {
        return Some(named("", *state));
    }
    // `Run CI (123) has already completed with 'success'`
    if let Some((before, conclusion)) = line.split_once("completed with '") {
        let (name, run) = before.split_once("Run ")?.1.rsplit_once(" (")?;
        let state = CiState::named(conclusion.split('\'').next()?)?;
        return Some(CiResult { run: run.split(')').next()?.parse().ok(), ..named(name, state) });
    }
    let (mark, rest) = line.trim().split_once(' ')?;
    let state = match mark {
        "X" => CiState::Failed,
        "*" => CiState::Unfinished,
        "✓" | "✅" | "❌" | "⏳" => CiState::named(mark)?,
        _ => return None,
    };
    // A job: `✓ test in 1m2s (ID 456)`
    if let Some((job, _)) = rest.split_once(" (ID ") {
        return Some(named(job.rsplit_once(" in ").map_or(job, |(name, _)| name), state));
    }
    // A run: `✓ main CI · 123`, or `✅ CI [123]` from `rtk`
    let (name, run) = match rest.rsplit_once(" · ") {
        Some((heading, run)) => (heading.split_once(' ')?.1, run),
        None => rest.strip_suffix(']')?.rsplit_once(" [")?,
    };
    // The heading of a pull request's run ends in `owner/shop#12`.
    let name = name.rsplit_once(' ').filter(|(_, last)| last.contains('#')).map_or(name, |(name, _)| name);
    Some(CiResult { run: Some(run.parse().ok()?), ..named(name, state) })
}

/// A line such as `run 123456789 conclusion=success`, in which a script passes on GitHub's word.
pub fn in_relayed(line: &str) -> Option<CiResult> {
    let (before, after) = line.split_once("conclusion")?;
    let word = after.split(|c: char| !c.is_alphanumeric() && c != '_').find(|word| !word.is_empty())?;
    let run = before.split(' ').find_map(|word| word.parse().ok());
    Some(CiResult { state: CiState::named(word)?, run, ..CiResult::default() })
}

/// A short line that holds a state, as `--jq` and `glab` print: `lint: success`, `123456789 3c1e9aa queued`.
pub fn in_free_form(line: &str) -> Option<CiResult> {
    const LABELS: &[&str] = &["status", "conclusion", "completed", "state", "pipeline", "null"];
    const MAX_WORDS: usize = 10;
    let words: Vec<_> =
        line.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).filter(|it| !it.is_empty()).collect();
    // What follows a leading status and conclusion is a title, which may hold any word.
    let is_led = words.first().is_some_and(|word| matches!(*word, "completed" | "in_progress" | "queued"));
    let words = if is_led { &words[..words.len().min(2)] } else { &words[..] };
    if words.len() > MAX_WORDS || line.starts_with(['=', '-', '#']) {
        return None;
    }
    let states: Vec<_> = words.iter().filter_map(|word| CiState::named(word)).collect();
    let state = states.iter().find(|state| **state != CiState::Passed).or(states.first())?;
    let mut result = CiResult { state: *state, ..CiResult::default() };
    let mut name = Vec::new();
    for &word in words {
        match word.parse::<u64>() {
            Ok(run) if word.len() > 9 => result.run = Some(run),
            _ if is_id(word) => result.commit = Some(word.to_owned()),
            _ if CiState::named(word).is_some() || LABELS.contains(&word.to_lowercase().as_str()) => {}
            _ => name.push(word),
        }
    }
    Some(CiResult { name: name.join(" "), ..result })
}
