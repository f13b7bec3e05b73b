//! What the session did with pull requests, on a forge such as GitHub, and what it saw of them.

use serde_json::Value;

use super::git::{is_id, subcommand};
use super::printed_json::{number_at, text_at, values_in};
use super::steps::{ShellCall, Step, StepResult, Steps, gather};
use crate::agents::session::{Event, ToolUse};
use crate::shell::{operands, program_name};

const FAILURE_MARKS: &[&str] =
    &["create failed", "gh auth login", "command not found", "must first push", "No commits between"];
#[rustfmt::skip]
const VALUED: &[&str] = &[
    "-R", "--repo", "--json", "--jq", "-q", "-t", "--template", "--subject", "-b", "--body", "-F", "--body-file",
    "--match-head-commit", "-X", "--method", "-H", "-f", "-i", "--interval",
];

/// A call that opens a pull request, with the address that it printed.
pub struct OpenedPullRequest {
    pub url: Option<String>,
}

/// A pull request as a command or a tool showed it.
#[derive(Default)]
pub struct SeenPullRequest {
    pub number: Option<u64>,
    /// Missing where only its address was shown.
    pub state: Option<PullRequestState>,
    pub source: Option<String>,
    pub target: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PullRequestState {
    Open,
    Merged,
    Closed,
}

/// The operands of a call to `gh` or `glab`, such as `pr`, `view` and `12`.
pub(super) fn forge_words<'a>(ran: &ShellCall<'a>) -> Option<Vec<&'a str>> {
    let (program, args) = ran.argv().split_first()?;
    let is_forge = matches!(program_name(program), "gh" | "glab") && !ran.has(&["--dry-run", "--help", "--web"]);
    is_forge.then(|| operands(args, VALUED))
}

pub fn number_in(url: &str) -> Option<u64> {
    let (_, rest) = url.split_once("/pull/").or(url.split_once("/merge_requests/"))?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The number in `12`, `#12` or an address.
pub(super) fn number_named(word: &str) -> Option<u64> {
    word.trim_start_matches(['#', '!']).parse().ok().or_else(|| number_in(word))
}

/// The number of the pull request that a tool was called on.
pub(super) fn number_given(tool: &ToolUse) -> Option<u64> {
    let keys = ["/pullNumber", "/pull_number", "/pr_number", "/number", "/merge_request_iid"];
    values_in(&tool.arguments).iter().find_map(|arguments| number_at(arguments, &keys))
}

fn urls_in(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || matches!(c, '"' | '\\'));
    words.filter(|word| word.starts_with("http") && number_in(word).is_some())
}

pub fn pull_requests(events: &[Event]) -> Steps<OpenedPullRequest> {
    gather(
        events,
        &["gh ", "glab "],
        |ran| Vec::from_iter(opening(ran)),
        |name, tool| {
            if !name.ends_with("create_pull_request") && !name.ends_with("create_merge_request") {
                return Vec::new();
            }
            let outcome = StepResult::of_tool(tool);
            let url = urls_in(&tool.result).next().map(str::to_owned);
            vec![(outcome, OpenedPullRequest { url })]
        },
    )
}

fn opening(ran: &ShellCall) -> Option<Step<OpenedPullRequest>> {
    let opens = match forge_words(ran)?[..] {
        ["pr" | "mr", "create", ..] => true,
        ["api", path, ..] => path.ends_with("/pulls") && ran.has(&["POST", "-f", "-F"]) && !ran.has(&["GET"]),
        _ => false,
    };
    if !opens {
        return None;
    }
    let url = urls_in(&ran.command.output).next_back().map(str::to_owned);
    // It also prints the address, and fails, when the branch has a pull request already.
    let outcome = if url.is_some() { StepResult::Succeeded } else { ran.outcome(FAILURE_MARKS) };
    Some(ran.step(outcome, OpenedPullRequest { url }))
}

pub fn seen_pull_requests(events: &[Event]) -> Steps<SeenPullRequest> {
    let of_call =
        |ran: &ShellCall| shown_by(ran).into_iter().map(|seen| ran.step(StepResult::Succeeded, seen)).collect();
    gather(events, &["gh ", "glab ", "git "], of_call, |name, tool| {
        let is_about_one = ["pull_request", "merge_request", "_pr"].iter().any(|word| name.contains(word));
        if !is_about_one || matches!(StepResult::of_tool(tool), StepResult::Failed(_)) {
            return Vec::new();
        }
        shown_in(&tool.result, number_given(tool)).into_iter().map(|seen| (StepResult::Succeeded, seen)).collect()
    })
}

fn shown_by(ran: &ShellCall) -> Vec<SeenPullRequest> {
    let output = &ran.command.output;
    if matches!(subcommand(ran.call), Some(("log", _))) {
        return output.lines().filter_map(merge_commit).collect();
    }
    match forge_words(ran).as_deref() {
        // A loop may open several.
        Some(["pr" | "mr", "create", ..]) => urls_in(output)
            .map(|url| SeenPullRequest { number: number_in(url), ..SeenPullRequest::default() })
            .collect(),
        Some(["pr" | "mr", "view" | "list" | "edit" | "ready" | "status", rest @ ..]) => {
            shown_in(output, rest.first().and_then(|word| number_named(word)))
        }
        Some(["api", path, ..])
            if path.contains("/pulls") && path.rsplit('/').take(2).any(|it| it.starts_with("pulls")) =>
        {
            shown_in(output, None)
        }
        _ => Vec::new(),
    }
}

/// The pull request in `4a8736a Merge pull request #5 from shop/fix`.
fn merge_commit(line: &str) -> Option<SeenPullRequest> {
    let (before, rest) = line.split_once("Merge pull request #")?;
    let (number, source) = rest.split_once(" from ")?;
    before.split(' ').any(is_id).then(|| SeenPullRequest {
        number: number.parse().ok(),
        state: Some(PullRequestState::Merged),
        source: source.split_once('/').map(|(_, branch)| branch.trim().to_owned()),
        target: None,
    })
}

/// `asked` is the number that the call named.
fn shown_in(output: &str, asked: Option<u64>) -> Vec<SeenPullRequest> {
    let mut seen = Vec::new();
    for value in values_in(output) {
        let items = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
        seen.extend(items.iter().filter_map(|item| of_json(item, asked)));
    }
    seen.extend(output.lines().filter_map(of_list_row));
    if !seen.is_empty() {
        // The newest is listed first, and is to be the last step.
        seen.reverse();
        return seen;
    }
    let field = |name: &str| output.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
    // `--jq` prints the state in a form of the caller's choosing.
    let bare_state = || {
        let short_lines = output.lines().filter(|line| line.split(' ').count() <= 6);
        let mut words = short_lines.flat_map(|line| line.split(|c: char| !c.is_ascii_alphabetic()));
        words.rfind(|word| matches!(*word, "OPEN" | "MERGED" | "CLOSED"))
    };
    let state = field("state:").or_else(bare_state).and_then(state_named);
    let printed = field("number:").and_then(number_named).or_else(|| number_in(urls_in(output).next()?));
    if state.is_none() && printed.is_none() {
        return Vec::new();
    }
    vec![SeenPullRequest { number: asked.or(printed), state, ..SeenPullRequest::default() }]
}

fn of_json(item: &Value, asked: Option<u64>) -> Option<SeenPullRequest> {
    let is_merged = item["merged"] == true || text_at(item, &["/mergedAt", "/merged_at"]).is_some();
    let state =
        if is_merged { Some(PullRequestState::Merged) } else { text_at(item, &["/state"]).and_then(state_named) };
    let number = number_at(item, &["/number", "/iid"]).or_else(|| number_in(text_at(item, &["/html_url", "/url"])?));
    (state.is_some() || number.is_some()).then(|| SeenPullRequest {
        number: number.or(asked),
        state,
        source: text_at(item, &["/headRefName", "/head/ref", "/head", "/source_branch"]).map(str::to_owned),
        target: text_at(item, &["/baseRefName", "/base/ref", "/base", "/target_branch"]).map(str::to_owned),
    })
}

/// A row of `gh pr list`: number, title, branch and state.
fn of_list_row(line: &str) -> Option<SeenPullRequest> {
    let [number, _, source, state, ..] = line.split('\t').collect::<Vec<_>>()[..] else { return None };
    let (number, state) = (Some(number.parse().ok()?), Some(state_named(state)?));
    Some(SeenPullRequest { number, state, source: Some(source.to_owned()), target: None })
}

fn state_named(word: &str) -> Option<PullRequestState> {
    match word.to_ascii_lowercase().as_str() {
        "open" | "opened" | "draft" => Some(PullRequestState::Open),
        "merged" => Some(PullRequestState::Merged),
        "closed" => Some(PullRequestState::Closed),
        _ => None,
    }
}
