//! A rescue as a new ref on a remote.

use std::time::Duration;

use super::capture::Publication;
use super::commit::Rescue;
use super::inspection::KnownSecrets;
use super::report::{Destination, SaveReport};
use super::{Disclosure, OnProgress, SaveRequest, walk};
use crate::activity::Machine;
use crate::base::error::{Error, Result};
use crate::base::host::interrupt;
use crate::detect::Finding;
use crate::git::{GitFailure, Remote, RemoteLocation, Repository};
use crate::report::NextStep;
use crate::rescue::{BRANCHES, REFS};
use crate::work::session::{SessionScope, assess_session};
use crate::work::{Rescues, WorkOptions, WorkReport};

/// A push is given this many seconds, and as many more as the rescue takes at `SLOW_UPLOAD`.
const PUSH_SECONDS: u64 = 30;
/// In bytes a second.
const SLOW_UPLOAD: u64 = 200 << 10;

/// The remote that is named, else the one that `git push` would use.
pub fn target(repository: &Repository, name: Option<&str>) -> Result<Remote> {
    let remotes = repository.push_remotes();
    let called = |name: &str| remotes.iter().find(|remote| remote.name == name);
    let missing = |cause: String| Error::new(cause, "name one from `git remote`, or leave out --push to write a file");
    if let Some(name) = name {
        return called(name).cloned().ok_or_else(|| missing(format!("there is no remote {name}")));
    }
    let branch = repository.head()?.branch.unwrap_or_default();
    let keys = [format!("branch.{branch}.pushremote"), "remote.pushdefault".into(), format!("branch.{branch}.remote")];
    let usual = keys.iter().filter_map(|key| repository.config().value(key)).chain(["origin"]).find_map(called);
    let only = remotes.first().filter(|_| remotes.len() == 1);
    usual.or(only).cloned().ok_or_else(|| missing("there is no remote to push to".into()))
}

/// Why `remote` did not say what it has, if it did not.
pub fn silence_of<'a>(repository: &'a Repository, remote: &Remote) -> Option<&'a GitFailure> {
    repository.survey().answers.iter().find(|answer| answer.remote.is_same_as(remote))?.refs.as_ref().err()
}

/// A rescue that is made, and has been searched for secrets.
pub struct PreparedPush<'a> {
    rescue: Rescue<'a>,
    remote: &'a Remote,
    disclosure: Disclosure,
    /// In full.
    pub ref_name: String,
    /// What it would publish.
    pub plan: SaveReport,
}

impl<'a> PreparedPush<'a> {
    /// Sends nothing.
    pub fn prepare(
        request: &SaveRequest<'a>,
        remote: &'a Remote,
        disclosure: Disclosure,
        known_secrets: KnownSecrets,
        as_branch: bool,
        progress: OnProgress,
    ) -> Result<Self> {
        let publication = Publication { remote, disclosure, known_secrets };
        let _deferred = interrupt::defer();
        let (rescue, contents) = walk::capture(request, Some(&publication), progress)?;
        // A push is about as large as the bundle.
        let (_, bytes) = rescue.write_temporary()?;
        let ref_name = format!("{}{}", if as_branch { BRANCHES } else { REFS }, rescue.name);
        let has_objections = !contents.secrets.is_empty() || !contents.unfit_to_publish.is_empty();
        let is_refused = has_objections && !disclosure.allows_secrets;
        let (name, url) = (remote.name.clone(), remote.portable_url());
        let destination = Destination::Planned { remote: name, url, r#ref: ref_name.clone(), is_refused };
        let mut plan = SaveReport::new(destination, bytes, contents, request);
        if is_refused {
            plan.next.push(NextStep::new("afterrun save", "write a private file instead"));
            plan.next.push(NextStep::new("afterrun save --push --allow-secrets", "publish them all the same"));
        }
        Ok(Self { rescue, remote, disclosure, ref_name, plan })
    }

    pub fn secrets(&self) -> impl Iterator<Item = &Finding> {
        self.plan.contents.secrets.iter().map(|leak| &leak.finding)
    }

    /// Whether it holds a secret that the user has not allowed.
    pub fn is_refused(&self) -> bool {
        matches!(self.plan.destination, Destination::Planned { is_refused: true, .. })
    }

    /// For a remote that has refused the ref.
    pub fn turn_into_branch(&mut self) {
        self.ref_name = format!("{BRANCHES}{}", self.rescue.name);
    }

    pub fn send(&self, timeout: Option<Duration>) -> Result<(), GitFailure> {
        let deadline = timeout.unwrap_or(Duration::from_secs(PUSH_SECONDS + self.plan.bytes / SLOW_UPLOAD));
        let _deferred = interrupt::defer();
        self.rescue.scratch.push(self.remote, &self.rescue.commit, &self.ref_name, deadline)
    }

    /// Once it is sent: has `work` count it as shipped, and reports what is at risk even so.
    pub fn record(self, scope: &SessionScope) -> Result<SaveReport> {
        let Self { rescue, remote, disclosure, ref_name, plan: mut report } = self;
        let repository = rescue.repository;
        Rescues::add(repository, rescue.commit, std::mem::take(&mut report.contents.marks))?;
        // Opened again, so that the remotes are asked again.
        let (host, reopened) = (repository.host(), repository.open(repository.root())?);
        let (machine, unjudged) =
            (Machine::new(host, Some(&reopened), false), || WorkReport::unjudged(host.cwd(), false, String::new()));
        report.still_at_risk = assess_session(&machine, scope, WorkOptions::default(), unjudged)?.unshipped();
        let has_more =
            !scope.loose_files.is_empty() || !scope.other_repositories.is_empty() || !scope.orphaned_commits.is_empty();
        if !report.contents.left_out.is_empty() || has_more && !report.still_at_risk.is_empty() {
            report.next.push(NextStep::new("afterrun save", "write a private file with what stayed behind"));
        } else if !report.still_at_risk.is_empty() && !disclosure.is_everything {
            report.next.push(NextStep::new("afterrun save --push --all", "publish the rest too"));
        }
        let (url, is_on_this_machine) = (remote.portable_url(), remote.place != RemoteLocation::AnotherMachine);
        report.restores_from(&format!("{url}#{ref_name}"));
        report.destination =
            Destination::Pushed { remote: remote.name.clone(), url, r#ref: ref_name, is_on_this_machine };
        Ok(report)
    }
}
