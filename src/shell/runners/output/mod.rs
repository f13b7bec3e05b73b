//! Reads results out of what a command printed.

mod launchers;

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::{Regex, RegexBuilder};

pub use launchers::{echoed_commands, is_placeholder, never_started, task_failed};

use super::Purpose;
use super::summaries::{Meaning, SUMMARIES};
use crate::base::text::is_listed;

/// No summary is longer.
const MAX_LINE: usize = 400;

/// One line that reports a result.
#[derive(Debug, Clone)]
pub struct ResultLine {
    pub purpose: Purpose,
    pub finding: Reported,
    /// Other lines report on other pieces of the same run.
    pub is_partial: bool,
    pub line: String,
    /// The programs that print such lines.
    pub tools: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reported {
    Success,
    Failure,
    Counts(Tally),
    OneTestPassed,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    /// Left out by a filter.
    pub deselected: u64,
    /// Among the passed, where the runner counts them apart.
    pub doctests: u64,
}

impl std::ops::Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            passed: self.passed + other.passed,
            failed: self.failed + other.failed,
            skipped: self.skipped + other.skipped,
            deselected: self.deselected + other.deselected,
            doctests: self.doctests + other.doctests,
        }
    }
}

impl ResultLine {
    pub fn is_failure(&self) -> bool {
        matches!(self.finding, Reported::Failure | Reported::Counts(Tally { failed: 1.., .. }))
    }

    /// Whether a word of `tool` names a program that prints such lines.
    pub fn is_from(&self, tool: &str) -> bool {
        tool.split(' ').any(|word| is_listed(self.tools, word))
    }
}

/// The counts of tests in these readings: one for each summary, and one for the tests that were reported singly.
pub fn tallies<'a>(readings: impl IntoIterator<Item = &'a ResultLine>) -> Vec<Tally> {
    let (mut tallies, mut single_tests) = (Vec::new(), 0);
    for reading in readings {
        match reading.finding {
            Reported::Counts(tally) => tallies.push(tally),
            Reported::OneTestPassed => single_tests += 1,
            Reported::Success | Reported::Failure => {}
        }
    }
    tallies.extend((single_tests > 0).then(|| Tally { passed: single_tests, ..Tally::default() }));
    tallies
}

pub fn read_output(output: &str) -> Vec<ResultLine> {
    static KEYWORDS: LazyLock<Option<AhoCorasick>> =
        LazyLock::new(|| AhoCorasick::new(SUMMARIES.iter().map(|summary| summary.keyword)).ok());
    let output = without_colours(output);
    let mut readings = Vec::new();
    let mut read_up_to = 0;
    for hit in KEYWORDS.iter().flat_map(|keywords| keywords.find_overlapping_iter(output.as_ref())) {
        if hit.start() < read_up_to {
            continue;
        }
        let (before, after) = output.split_at(hit.start());
        let start = before.rfind(['\n', '\r']).map_or(0, |at| at + 1);
        let end = hit.start() + after.find(['\n', '\r']).unwrap_or(after.len());
        if end - start > MAX_LINE {
            read_up_to = end;
        } else if let Some(reading) = read_line(hit.pattern().as_usize(), &output[start..end], &output[end..]) {
            readings.push(reading);
            read_up_to = end;
        }
    }
    readings
}

fn read_line(row: usize, line: &str, following: &str) -> Option<ResultLine> {
    static PATTERNS: [OnceLock<Option<Regex>>; SUMMARIES.len()] = [const { OnceLock::new() }; SUMMARIES.len()];
    let summary = &SUMMARIES[row];
    let pattern = PATTERNS[row].get_or_init(|| compile(summary.pattern)).as_ref()?;
    let mut line = Cow::Borrowed(line.trim());
    if summary.tools == "unittest" && summary.meaning == Meaning::Totals {
        let verdict = following.lines().take(4).map(|next| without_prefix(next.trim())).find(|next| !next.is_empty());
        line = Cow::Owned(format!("{line} {}", verdict?));
    }
    let line = [&line, without_prefix(&line)].into_iter().find(|text| pattern.is_match(text.as_bytes()))?;
    let finding = match summary.meaning {
        Meaning::Totals | Meaning::Subtotals => Reported::Counts(tally(line)),
        Meaning::Success | Meaning::PartialSuccess => Reported::Success,
        Meaning::Failure => Reported::Failure,
        Meaning::OneTest => Reported::OneTestPassed,
    };
    Some(ResultLine {
        purpose: summary.purpose,
        finding,
        is_partial: matches!(summary.meaning, Meaning::Subtotals | Meaning::PartialSuccess | Meaning::OneTest),
        line: line.trim_matches(['=', ' ']).to_owned(),
        tools: summary.tools,
    })
}

pub(super) fn compile(pattern: &str) -> Option<Regex> {
    RegexBuilder::new(&format!("^(?:{pattern})")).unicode(false).build().ok()
}

fn without_colours(output: &str) -> Cow<'_, str> {
    if !output.contains('\x1b') {
        return Cow::Borrowed(output);
    }
    Cow::Owned(anstream::adapter::strip_str(output).to_string())
}

/// Removes what compose ("api-1 | "), turbo ("web:test: "), pnpm, BuildKit and loggers ("[INFO] ") put before a line.
fn without_prefix(line: &str) -> &str {
    static PREFIX: LazyLock<Option<Regex>> = LazyLock::new(|| {
        compile(r"([\w.-]+ +\||[\w@/.-]+[: ][a-z][\w:-]*:|#\d+ [\d.]+|\[[\w@/:. -]+\]|remote:)( +|$)(\[[A-Z]+\] +)?")
    });
    let found = PREFIX.as_ref().and_then(|prefix| prefix.find(line.as_bytes()));
    found.and_then(|prefix| line.get(prefix.end()..)).unwrap_or(line)
}

/// Reads "3 passed, 1 failed" as well as "Passed: 3, Failed: 1".
fn tally(line: &str) -> Tally {
    let line = line.to_ascii_lowercase().replace("tests failed", "failed").replace("tests skipped", "skipped");
    let words: Vec<_> = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '%' && c != '.').collect();
    let words: Vec<_> = words.iter().map(|word| word.trim_matches('.')).filter(|word| !word.is_empty()).collect();
    let label_leads = ["failed:", "failures:", "assertions:", "succeeded ", "pass ", "fail ", "pass:", "fail:", "ok:"]
        .iter()
        .any(|label| line.contains(label));
    let (mut tally, mut total, mut states_passed) = (Tally::default(), 0_u64, false);
    for (at, word) in words.iter().enumerate() {
        let Ok(number) = word.parse::<u32>().map(u64::from) else { continue };
        let previous = at.checked_sub(1).and_then(|at| words.get(at)).copied().unwrap_or_default();
        let next = |step: usize| words.get(at + step).copied().unwrap_or_default();
        // unittest writes "skipped=2" after "Ran 9 tests".
        let leads = label_leads || previous == "of" || line.contains(&format!("{previous}={number}"));
        let label = match (next(1), next(2)) {
            _ if leads => previous,
            ("test" | "tests", verdict @ ("passed" | "failed")) => verdict,
            (word, _) => word,
        };
        match label {
            "passed" | "passing" | "pass" | "succeeded" | "ok" => (tally.passed, states_passed) = (number, true),
            "failures" if line.contains(&format!("expected failures={number}")) => tally.skipped += number,
            "failed" | "failing" | "fail" | "failure" | "failures" | "error" | "errors" | "invalid" | "timed" => {
                tally.failed += number;
            }
            "skipped" | "skips" | "pending" | "ignored" | "excluded" | "todo" | "incomplete" => tally.skipped += number,
            "deselected" | "filtered" => tally.deselected += number,
            "doctest" | "doctests" => (tally.doctests, total) = (number, total + number),
            "test" | "tests" | "example" | "examples" | "spec" | "specs" | "run" | "runs" | "of" | "property"
            | "properties" | "features" => total += number,
            _ => {}
        }
    }
    if !states_passed {
        tally.passed = total.saturating_sub(tally.failed + tally.skipped);
    }
    tally
}
