//! The files that `git status` lists, and those that a diff's or a commit's summary names.

use super::{SeenStatus, folder, is_git};
use crate::activity::steps::{ShellCall, Step, StepResult};
use crate::shell::{Link, operands};

const DIRTY_HEADINGS: &[&str] =
    &["Changes not staged", "Changes to be committed", "Untracked files:", "Unmerged paths"];

pub(super) fn status(ran: &ShellCall, args: &[String]) -> Option<Step<SeenStatus>> {
    let output = ran.command.output.as_str();
    let is_short =
        args.iter().any(|arg| matches!(arg.as_str(), "--short" | "--porcelain" | "--porcelain=v1" | "-s" | "-sb"));
    let dirty = match condensed_listing(output) {
        Some(dirty) => dirty,
        None if is_short => short_listing(ran)?,
        None => long_listing(output)?,
    };
    let is_partial = !operands(args, &[]).is_empty() || ran.has(&["-uno", "--untracked-files=no"]);
    let says = |marks: &[&str]| marks.iter().any(|mark| output.contains(mark));
    let is_level = says(&["branch is up to date with", "branch is up-to-date with"])
        || output.lines().filter_map(branch_header).any(|header| header.contains("...") && !header.contains(' '));
    let is_ahead = says(&["branch is ahead of", "' have diverged", " [ahead "]);
    let is_cut = ran.command.output_is_cut || ran.filters().next().is_some();
    let status = SeenStatus {
        is_from_root: args.iter().any(|arg| arg.starts_with("--porcelain")),
        is_whole: !is_partial && !is_cut && !dirty.iter().any(|entry| entry.starts_with("...")),
        is_ahead: (is_ahead != is_level).then_some(is_ahead),
        dirty,
        folder: folder(ran),
    };
    (!is_partial || !status.dirty.is_empty()).then(|| ran.step(StepResult::Succeeded, status))
}

fn long_listing(output: &str) -> Option<Vec<String>> {
    let clean = output.rfind("working tree clean").or_else(|| output.rfind("working directory clean"));
    let rest = &output[clean.unwrap_or(0)..];
    let Some(start) = DIRTY_HEADINGS.iter().filter_map(|heading| rest.find(heading)).min() else {
        return clean.map(|_| Vec::new());
    };
    let entries = rest[start..].lines().filter_map(|line| line.strip_prefix('\t'));
    let paths: Vec<_> = entries.map(|entry| path_in(entry.split_once(":  ").map_or(entry, |(_, path)| path))).collect();
    (!paths.is_empty()).then_some(paths)
}

fn short_listing(ran: &ShellCall) -> Option<Vec<String>> {
    let entry = |line: &str| {
        let (code, path) = line.trim_start().split_once(' ')?;
        ((1..=2).contains(&code.len()) && code.chars().all(|c| "MADRCUT?".contains(c))).then(|| path_in(path))
    };
    let dirty: Vec<_> = ran.command.output.lines().filter_map(entry).collect();
    let is_piped = ran.later_calls().first().is_some_and(|next| next.link == Link::Pipe);
    let is_whole = !is_piped && ran.call.redirects.is_empty() && !ran.command.output_is_cut;
    let is_only_status = !ran.earlier_calls().iter().any(|call| is_git(call, "status"));
    let shows_clean = is_whole && ran.quiet_outcome(&["fatal: "]) == StepResult::Succeeded;
    let is_reliable = if dirty.is_empty() { shows_clean } else { is_only_status };
    is_reliable.then_some(dirty)
}

fn path_in(entry: &str) -> String {
    entry.rsplit(" -> ").next().unwrap_or(entry).trim().trim_matches('"').to_owned()
}

/// The `main...origin/main [ahead 1]` that heads a short listing, or `rtk`'s.
pub(super) fn branch_header(line: &str) -> Option<&str> {
    line.strip_prefix("## ").or_else(|| line.strip_prefix("📌 "))
}

/// `rtk` lists a few files under each heading. The `... +2 more` that ends a long list is kept as an entry.
fn condensed_listing(output: &str) -> Option<Vec<String>> {
    let (_, rest) = output.rsplit_once("📌 ")?;
    let lines = rest.lines().skip(1).take_while(|line| line.starts_with("   ") || line.ends_with(" files"));
    let paths: Vec<_> = lines.filter(|line| line.starts_with("   ")).map(path_in).collect();
    (!paths.is_empty() || rest.to_lowercase().contains("clean")).then_some(paths)
}

/// The file in a line such as ` src/tax.py | 4 ++--` or ` delete mode 100644 old.py`, and whether it was deleted.
pub fn summary_entry(line: &str) -> Option<(String, bool)> {
    let line = line.trim();
    for (prefix, is_deleted) in [("create mode ", false), ("delete mode ", true)] {
        if let Some(rest) = line.strip_prefix(prefix) {
            return Some((path_in(rest.split_once(' ')?.1), is_deleted));
        }
    }
    let (path, size) = line.split_once(" | ")?;
    let (count, bar) = size.trim().split_once(' ')?;
    // A file that only lost lines may be gone.
    let has_grown = count.parse::<u32>().is_ok() && bar.starts_with('+');
    has_grown.then(|| (path_in(path.trim_start_matches(".../")), false))
}
