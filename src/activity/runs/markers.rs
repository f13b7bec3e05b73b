//! The lines that a command's own `echo`s printed, which divide its output among its calls.

use std::ops::Range;

use super::output::is_echo;
use crate::shell::{Call, Link};

/// A start shorter than this, before a variable, is found in too many lines.
const MIN_START_LENGTH: usize = 3;
/// A command with more `echo`s is a report or a generated file, and looking for each costs too much.
const MAX_MARKERS: usize = 60;

/// What an `echo` prints.
#[derive(PartialEq)]
struct Marker {
    text: String,
    /// A variable follows the text.
    is_start: bool,
}

impl Marker {
    fn of(call: &Call, next: Option<&Call>) -> Option<Self> {
        if !is_echo(call) || !call.redirects.is_empty() || next.is_some_and(|next| next.link == Link::Pipe) {
            return None;
        }
        let words = call.args().iter().skip_while(|arg| *arg == "-e");
        let whole = words.map(String::as_str).collect::<Vec<_>>().join(" ").replace("\\n", "\n");
        let line = whole.lines().map(str::trim).find(|line| !line.is_empty())?;
        match line.split_once(['$', '%']) {
            Some((start, _)) if start.len() < MIN_START_LENGTH => None,
            Some((start, _)) => Some(Self { text: start.to_owned(), is_start: true }),
            None => Some(Self { text: line.to_owned(), is_start: false }),
        }
    }

    fn is_line(&self, line: &str) -> bool {
        if self.is_start { line.trim_start().starts_with(&self.text) } else { line.trim() == self.text }
    }
}

/// The markers of one command, by call.
pub struct Markers {
    /// The line that the call echoed, where there is no doubt which that is.
    pub rows: Vec<Option<usize>>,
    /// The lines between the marker before the call and the one after it.
    pub sections: Vec<Range<usize>>,
}

impl Markers {
    pub fn of(calls: &[Call], output: &str) -> Self {
        let rows = echoed_rows(calls, output);
        let section = |index| {
            let (before, after) = rows.split_at(index);
            let start = before.iter().flatten().next_back().map_or(0, |row| row + 1);
            start..after.iter().flatten().next().copied().unwrap_or(usize::MAX)
        };
        Self { sections: (0..calls.len()).map(section).collect(), rows }
    }
}

fn echoed_rows(calls: &[Call], output: &str) -> Vec<Option<usize>> {
    let markers: Vec<_> = calls.iter().enumerate().map(|(at, call)| Marker::of(call, calls.get(at + 1))).collect();
    let mut rows = vec![None; calls.len()];
    if markers.iter().flatten().count() > MAX_MARKERS {
        return rows;
    }
    let mut last = None;
    for (at, marker) in markers.iter().enumerate() {
        let Some(marker) = marker else { continue };
        let found: Vec<_> = output.lines().enumerate().filter(|(_, line)| marker.is_line(line)).collect();
        let twins = |markers: &[Option<Marker>]| markers.iter().flatten().filter(|other| *other == marker).count();
        // Of two `echo ---` and one such line, nothing tells which ran.
        if found.len() == twins(&markers) {
            let (row, _) = found[twins(&markers[..at])];
            if last < Some(row) {
                (rows[at], last) = (Some(row), Some(row));
            }
        }
    }
    rows
}
