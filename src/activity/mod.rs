//! What a session did, with no regard to what it said: its runs, edits, git operations, installs and deliveries.
//!
//! Every command that needs such an account reads this one.

pub mod ci;
pub mod deploys;
pub mod edits;
pub mod files;
pub mod forge;
pub mod git;
pub mod installs;
mod machine;
pub mod merges;
pub mod named_path;
pub mod net_changes;
pub mod opening;
mod printed_json;
pub mod routes;
pub mod runs;
mod spelling;
pub mod status;
pub mod steps;
pub mod timeline;
mod turns;
pub mod unseen;

use std::cell::OnceCell;

use self::ci::CiReport;
use self::deploys::Deployment;
use self::files::FileLog;
use self::forge::{OpenedPullRequest, SeenPullRequest};
use self::git::GitLog;
use self::installs::Install;
pub use self::machine::{Machine, RepositoryRef};
use self::merges::Merge;
use self::spelling::ProjectSpelling;
use self::steps::Steps;
use self::timeline::Timeline;
use crate::agents::session::{Event, Session};
use crate::shell::runners::{ProjectTasks, Purpose};

/// Every kind of check.
pub const CHECK_PURPOSES: [Purpose; 6] =
    [Purpose::Test, Purpose::Build, Purpose::Lint, Purpose::Types, Purpose::Format, Purpose::Umbrella];

/// The account of one session. Each part is worked out on first use.
pub struct Activity<'a> {
    /// Missing where there is no transcript, which leaves every part empty.
    pub session: Option<&'a Session>,
    pub tasks: &'a ProjectTasks,
    follows_links: bool,
    prompts: OnceCell<Vec<usize>>,
    timeline: OnceCell<Timeline>,
    git: OnceCell<GitLog>,
    files: OnceCell<FileLog>,
    installs: OnceCell<Steps<Install>>,
    pull_requests: OnceCell<Steps<OpenedPullRequest>>,
    seen_pull_requests: OnceCell<Steps<SeenPullRequest>>,
    merges: OnceCell<Steps<Merge>>,
    ci_reports: OnceCell<Steps<CiReport>>,
    deployments: OnceCell<Steps<Deployment>>,
}

impl<'a> Activity<'a> {
    pub fn of(session: Option<&'a Session>, tasks: &'a ProjectTasks) -> Self {
        Self {
            session,
            tasks,
            follows_links: true,
            prompts: OnceCell::new(),
            timeline: OnceCell::new(),
            git: OnceCell::new(),
            files: OnceCell::new(),
            installs: OnceCell::new(),
            pull_requests: OnceCell::new(),
            seen_pull_requests: OnceCell::new(),
            merges: OnceCell::new(),
            ci_reports: OnceCell::new(),
            deployments: OnceCell::new(),
        }
    }

    /// Whether this machine's links may show that two paths are one. They may unless told otherwise.
    pub fn following_links(self, follows_links: bool) -> Self {
        Self { follows_links, ..self }
    }

    pub fn events(&self) -> &'a [Event] {
        self.session.map_or(&[], |session| &session.events)
    }

    /// The runs of tests, builds and linters, and the edits between them.
    pub fn timeline(&self) -> &Timeline {
        self.timeline.get_or_init(|| {
            let Some(session) = self.session else { return Timeline::default() };
            Timeline::of(session, self.tasks, ProjectSpelling::new(session.cwd.as_deref(), self.follows_links))
        })
    }

    pub fn git(&self) -> &GitLog {
        self.git.get_or_init(|| GitLog::of(self.events()))
    }

    pub fn files(&self) -> &FileLog {
        self.files.get_or_init(|| FileLog::of(self.events(), self.session.and_then(|session| session.cwd.as_deref())))
    }

    pub fn installs(&self) -> &Steps<Install> {
        self.installs.get_or_init(|| installs::installs(self.events()))
    }

    pub fn pull_requests(&self) -> &Steps<OpenedPullRequest> {
        self.pull_requests.get_or_init(|| forge::pull_requests(self.events()))
    }

    pub fn seen_pull_requests(&self) -> &Steps<SeenPullRequest> {
        self.seen_pull_requests.get_or_init(|| forge::seen_pull_requests(self.events()))
    }

    pub fn merges(&self) -> &Steps<Merge> {
        self.merges.get_or_init(|| merges::merges(self.events(), self.git()))
    }

    pub fn ci_reports(&self) -> &Steps<CiReport> {
        self.ci_reports.get_or_init(|| ci::reports(self.events()))
    }

    pub fn deployments(&self) -> &Steps<Deployment> {
        self.deployments.get_or_init(|| deploys::deployments(self.events()))
    }
}
