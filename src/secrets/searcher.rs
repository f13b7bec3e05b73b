//! Searching several times with the same known values and rules.

use super::inventory::Inventory;
use super::needles::Needles;
use super::scope::SearchScope;
use crate::agents::HistoryFilter;
use crate::agents::session::Session;
use crate::base::host::Host;
use crate::cache;
use crate::detect::{Gitleaks, Redactor};
use crate::secrets::scan::ScanProgress;

/// The display on which a search is shown to the user.
pub trait SearchDisplay {
    /// It is taught every value that is found.
    fn redactor(&mut self) -> &mut Redactor;

    /// For one search, at whose end it is dropped.
    fn progress_bar(&self) -> Box<dyn FnMut(ScanProgress)>;
}

/// A search for secrets, set up with the known values and the user's rules.
pub struct Searcher<'a> {
    pub host: &'a Host,
    pub needles: Needles,
    pub gitleaks: Option<Gitleaks>,
}

impl Searcher<'_> {
    /// Also looks for the values that an `earlier` search found.
    pub fn search(
        &self,
        scope: SearchScope,
        earlier: Option<&Inventory>,
        onlooker: &mut dyn SearchDisplay,
    ) -> Inventory {
        let needles = self.needles.with_found(earlier.into_iter().flat_map(Inventory::found));
        let mut bar = onlooker.progress_bar();
        let redactor = onlooker.redactor();
        let inventory = Inventory::take(self.host, scope, needles, self.gitleaks.as_ref(), redactor, &mut bar);
        cache::forget_secrets(self.host, redactor);
        inventory
    }

    /// Searches every agent's history, and `session` wherever it lies. A value may stand bare in the files at hand,
    /// and be recognisable only in others.
    pub fn search_everything(&self, session: Option<&Session>, onlooker: &mut dyn SearchDisplay) -> Inventory {
        let mut scope = SearchScope::of_agents(self.host, &HistoryFilter::default());
        scope.paths.extend(session.into_iter().flat_map(|it| it.transcripts.iter().chain(&it.side_files)).cloned());
        self.search(scope, None, onlooker)
    }
}
