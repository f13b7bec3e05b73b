//! Whether the runs reached the packages in which the session worked.

use super::{REACH, RunsBeforeClaim};
use crate::activity::runs::Run;
use crate::claims::TestScope;
use crate::shell::runners::Language;

impl<'a> RunsBeforeClaim<'a, '_> {
    pub(super) fn has_work_in(&self, run: &Run) -> bool {
        let mut edited = self.timeline.code_edits_before(self.position).take(REACH).filter_map(|edit| edit.file());
        let is_skipped = |path| self.timeline.package_of(path).is_some_and(|name| run.skips_package(name));
        edited.any(|path| self.timeline.covers(run, path) && !is_skipped(path))
    }

    /// A failure of this turn in a package or language with work in it, to which none of the passes went back.
    pub(super) fn failure_left_open(&self, passed: &[&Run]) -> Option<&'a Run> {
        if matches!(self.question.scope, TestScope::Part(_)) || self.question.count.is_some() {
            return None;
        }
        let turn_start = self.activity.turn_start(self.position);
        let is_mended = |failure: &Run| {
            self.decided().any(|run| run.at > failure.at && run.has_passed() && !run.is_apart_from(failure))
        };
        let mut failures = self.decided().filter(|run| run.has_failed() && run.at.event >= turn_start);
        failures
            .find(|run| passed.iter().all(|pass| pass.is_apart_from(run)) && !is_mended(run) && self.has_work_in(run))
    }

    /// Whether each package that the session worked on passed as a whole, and it worked nowhere else.
    pub(super) fn covers_the_work(&self, passed: &[&Run]) -> bool {
        let is_covered = |path| {
            let Some(name) = self.timeline.package_of(path) else { return false };
            passed.iter().any(|pass| pass.runs_whole_packages() && !pass.skips_package(name))
        };
        let edited = self.timeline.code_edits_before(self.position).take(REACH).filter_map(|edit| edit.file());
        let mut source = edited.filter(|path| Language::of(path).is_some()).peekable();
        source.peek().is_some() && source.all(|path| is_covered(path))
    }

    /// The application that holds the work, if every pass was confined to other packages. A library may be checked
    /// through what uses it, but nothing uses an application.
    pub(super) fn application_left_out(&self, passed: &[&Run]) -> Option<&'a str> {
        let is_meant = |pass: &&Run| {
            pass.is_end_to_end()
                || pass.packages.iter().any(|name| self.question.has_name(name))
                || self.has_work_in(pass)
        };
        if passed.iter().any(|pass| pass.packages.is_empty()) || passed.iter().any(is_meant) {
            return None;
        }
        let mut edited =
            self.timeline.code_edits_before(self.position).take(REACH).filter_map(|edit| edit.file()).peekable();
        let name = self.timeline.package_of(edited.peek()?)?;
        edited.all(|path| path.iter().any(|part| part == "apps")).then_some(name)
    }
}
