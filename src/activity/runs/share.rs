//! Divides one command's output among the calls that may have printed it.

use std::ops::Range;

use super::candidates::RunCandidate;
use super::output::{CommandOutput, is_echo};
use crate::shell::runners::{Invocation, Purpose, Reported, ResultLine};
use crate::shell::{Call, Link};

/// A command's output, and all the candidates that share it.
#[derive(Clone, Copy)]
pub struct SharedOutput<'a, 'p> {
    pub printed: &'p CommandOutput<'a>,
    pub company: &'p [RunCandidate<'a>],
    /// It is a later look at a log, so its calls are not the candidates'.
    pub is_log: bool,
}

impl<'a, 'p> SharedOutput<'a, 'p> {
    /// The lines between the markers before and after the candidate.
    pub fn section(self, candidate: &RunCandidate) -> Range<usize> {
        if self.is_log { 0..usize::MAX } else { self.printed.section(candidate.at.call) }
    }

    pub fn lines(self, candidate: &RunCandidate) -> impl Iterator<Item = (usize, &'p str)> + use<'a, 'p> {
        let section = self.section(candidate);
        self.printed.text().lines().enumerate().skip(section.start).take(section.len())
    }

    /// The other candidates that are known to be checks, and that no marker parts from this one.
    pub fn neighbours(self, candidate: &RunCandidate) -> Vec<&'p RunCandidate<'a>> {
        let checks =
            self.company.iter().filter(|other| other.at != candidate.at && !other.invocation.purposes.is_empty());
        checks.filter(|other| self.section(other) == self.section(candidate)).collect()
    }

    /// The calls beside this one that are no checks, and may print something.
    pub fn bystanders(self, candidate: &RunCandidate) -> Vec<&'a Call> {
        if self.is_log {
            return Vec::new();
        }
        let may_print = |(index, call): &(usize, &Call)| {
            let is_quiet = matches!(call.program(), "" | "cd" | "export" | "set") || is_echo(call);
            !is_quiet
                && call.link != Link::Pipe
                && self.printed.invocations[*index].is_none()
                && self.printed.section(*index) == self.section(candidate)
        };
        self.printed.calls().iter().enumerate().filter(may_print).map(|(_, call)| call).collect()
    }

    /// The greater it is, the likelier that the candidate printed the line.
    fn claim_to(self, candidate: &RunCandidate, reading: &ResultLine) -> (bool, u8, bool) {
        let Invocation { tool, purposes, is_task, .. } = &candidate.invocation;
        let serves = purposes.contains(&reading.purpose);
        let fit = match (reading.is_from(tool), is_task) {
            (true, _) if reading.purpose == Purpose::Umbrella => 5,
            (true, _) if purposes.first() == Some(&reading.purpose) => 5,
            (true, _) if serves => 4,
            _ if reading.purpose == Purpose::Umbrella => 0,
            (_, true) if serves => 3,
            _ if serves => 2,
            (is_from, _) => u8::from(is_from),
        };
        let is_within = self.section(candidate).contains(&reading.row);
        let could_print = fit > 0 || purposes.contains(&Purpose::Umbrella);
        (is_within && could_print, fit, is_within)
    }

    /// The readings that no other call has a better claim to.
    pub fn readings(self, candidate: &RunCandidate) -> Vec<&'p ResultLine> {
        if self.company.len() == 1 {
            return self.printed.readings().iter().collect();
        }
        let Invocation { tool, purposes, .. } = &candidate.invocation;
        let is_ours = |reading: &&ResultLine| {
            let compiles_too =
                reading.purpose == Purpose::Build && purposes.contains(&Purpose::Build) && reading.is_from(tool);
            let own_claim = self.claim_to(candidate, reading);
            compiles_too && candidate.status.is_some() && own_claim.0
                || self.company.iter().all(|other| self.claim_to(other, reading) <= own_claim)
        };
        let readings: Vec<_> = self.printed.readings().iter().filter(is_ours).collect();
        // The same runner twice, with a summary each: they are in order.
        let is_twin =
            |other: &&RunCandidate| other.invocation.tool == *tool && self.section(other) == self.section(candidate);
        let twins: Vec<_> = self.company.iter().filter(is_twin).collect();
        let summaries: Vec<_> = readings.iter().filter(|it| matches!(it.finding, Reported::Counts(_))).collect();
        match twins.iter().position(|twin| twin.at == candidate.at) {
            Some(place) if twins.len() > 1 && twins.len() == summaries.len() => {
                let after = place.checked_sub(1).map(|before| summaries[before].row);
                readings.iter().copied().filter(|it| after < Some(it.row) && it.row <= summaries[place].row).collect()
            }
            _ => readings,
        }
    }

    /// In `a && b`, anything that `b` printed shows that `a` succeeded.
    pub fn status_by_successor(self, candidate: &RunCandidate) -> Option<i32> {
        if self.company.len() == 1 {
            return None;
        }
        let chain = self.printed.chained_after(candidate.at.call);
        let own = self.readings(candidate);
        let is_not_ours = |reading: &&ResultLine| !own.iter().any(|ours| ours.row == reading.row);
        let has_started = |other: &RunCandidate| {
            let script = other.invocation.tool.split(' ').nth(1).filter(|_| other.invocation.is_task);
            let is_banner =
                |line: &str| line.starts_with("> ") && line.contains('@') && line.split(' ').nth(2) == script;
            // A compiler's complaint may be either's, whoever has the better claim to it.
            let is_its_own = |reading: &&ResultLine| {
                reading.purpose != Purpose::Umbrella
                    && !(reading.is_failure()
                        && reading.is_from(&candidate.invocation.tool)
                        && reading.purpose == Purpose::Build)
            };
            self.readings(other).into_iter().filter(is_not_ours).any(|reading| is_its_own(&reading))
                || script.is_some() && self.printed.text().lines().any(is_banner)
        };
        self.company.iter().filter(|other| chain.contains(&other.at.call)).any(has_started).then_some(0)
    }

    /// Whether the candidate printed nothing: its section is empty, or begins with what a later call printed, or ends
    /// with what an earlier one did.
    pub fn was_silent(self, candidate: &RunCandidate) -> bool {
        let complains = |reading: &ResultLine| {
            reading.is_failure() && reading.purpose != Purpose::Test && reading.is_from(&candidate.invocation.tool)
        };
        if self.printed.readings().iter().any(complains) {
            return false;
        }
        let calls = self.printed.calls();
        let says_something = |(_, line): &(usize, &str)| {
            let is_banner = ["> ", "$ ", "npm warn", "go: downloading "].iter().any(|start| line.starts_with(start));
            let is_own_echo = calls.iter().any(|call| is_echo(call) && call.args().join(" ") == *line);
            !line.trim().is_empty() && !is_banner && !is_own_echo
        };
        let rows: Vec<_> = self.lines(candidate).filter(says_something).map(|(row, _)| row).collect();
        let (Some(&first), Some(&last)) = (rows.first(), rows.last()) else { return true };
        if !candidate.invocation.is_silent && !candidate.invocation.is_task {
            return false;
        }
        let own = self.readings(candidate);
        self.neighbours(candidate).into_iter().any(|other| {
            let is_earlier = other.at < candidate.at;
            let row = if is_earlier { last } else { first };
            if own.iter().any(|it| it.row == row) || !self.printed.readings().iter().any(|it| it.row == row) {
                return false;
            }
            let prints_it = |reading: &&ResultLine| reading.row == row && !(is_earlier && reading.is_failure());
            let theirs = self.readings(other);
            // After `a && b`, a failure of `a` means that `b` never ran.
            let stopped_it = is_earlier && candidate.call.link == Link::And && theirs.iter().any(|it| it.is_failure());
            theirs.iter().any(prints_it) && !stopped_it
        })
    }
}
