//! A scrub from end to end: a search, a plan, the edits, and a second search that alone says what remains.

use super::apply::SkippedFiles;
use super::plan::{ScrubOptions, ScrubPlan};
use super::report::ScrubReport;
use crate::base::error::Result;
use crate::secrets::{Inventory, SearchDisplay, SearchScope, Searcher};

/// The secrets that the chosen files hold before the scrub.
pub struct ScrubSearch<'a> {
    searcher: Searcher<'a>,
    scope: SearchScope,
    found: Inventory,
    /// What all the history holds, if the scope is only a part of it.
    everything: Option<Inventory>,
}

pub struct ScrubJob<'a> {
    search: &'a ScrubSearch<'a>,
    pub(super) plan: ScrubPlan<'a>,
    notes: Vec<String>,
    /// Fingerprints that were asked for.
    not_found: Vec<String>,
}

impl<'a> ScrubSearch<'a> {
    /// `is_narrowed` says that `scope` leaves out some of the agents' history.
    pub fn run(
        searcher: Searcher<'a>,
        scope: SearchScope,
        is_narrowed: bool,
        onlooker: &mut dyn SearchDisplay,
    ) -> Self {
        let everything = is_narrowed.then(|| searcher.search_everything(None, onlooker));
        let found = searcher.search(scope.clone(), everything.as_ref(), onlooker);
        Self { searcher, scope, found, everything }
    }

    pub(super) fn plan(&self, choice: ScrubOptions) -> Result<ScrubPlan<'_>> {
        ScrubPlan::new(&self.searcher, &self.found, choice)
    }
}

impl<'a> ScrubJob<'a> {
    /// This changes nothing.
    pub fn plan(search: &'a ScrubSearch, choice: ScrubOptions) -> Result<Self> {
        let plan = search.plan(choice)?;
        let (notes, not_found) = (plan.notes(), plan.lacking(plan.choice.fingerprints.as_deref().unwrap_or_default()));
        Ok(Self::new(search, plan, notes, not_found))
    }

    pub(super) fn new(
        search: &'a ScrubSearch,
        plan: ScrubPlan<'a>,
        mut notes: Vec<String>,
        not_found: Vec<String>,
    ) -> Self {
        if let Some(everything) = &search.everything {
            notes.extend(plan.notes_on_selection(&search.scope, everything));
        }
        Self { search, plan, notes, not_found }
    }

    pub fn has_work(&self) -> bool {
        self.plan.targets.iter().any(|target| target.erasable() > 0)
    }

    pub fn report(&self) -> ScrubReport {
        ScrubReport::of_plan(&self.plan, self.notes.clone(), self.not_found.clone())
    }

    pub fn carry_out(self, onlooker: &mut dyn SearchDisplay) -> Result<ScrubReport> {
        let (skipped, scope) = (self.plan.apply(), self.search.scope.clone());
        self.search_again(scope, &skipped, onlooker)
    }

    /// The result, once the plan is applied.
    pub(super) fn search_again(
        self,
        scope: SearchScope,
        skipped: &SkippedFiles,
        onlooker: &mut dyn SearchDisplay,
    ) -> Result<ScrubReport> {
        let ScrubSearch { searcher, found, .. } = self.search;
        let after = searcher.search(scope, Some(found), onlooker);
        let rest = ScrubPlan::new(searcher, &after, self.plan.choice.clone())?;
        Ok(ScrubReport::of_result(&self.plan, skipped, &rest, self.notes, self.not_found))
    }
}
