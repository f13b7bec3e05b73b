//! Claims about git, files, packages and variables.
//!
//! Each kind is judged twice: by the transcript, as of when it was said, and then by the machine, as it is now.
//! `log` indexes the transcript, and `Inquiry` holds what the kinds share.

mod branch;
mod commit;
mod deploy;
mod dotenv_loaded;
mod file;
pub mod history;
mod identity;
mod inquiry;
mod install;
mod locate;
mod log;
mod path;
mod pull_request;
mod push;
#[cfg(test)]
mod tests;
mod tree;
mod variable;

use std::cell::OnceCell;

use super::Case;
use crate::claims::{Judgement, Subject};
use crate::probe::packages::Environment;
use inquiry::{StateCase, unproven};

/// What is worked out on first use, and kept for the session's other claims.
#[derive(Default)]
pub struct StateJudge {
    git: OnceCell<log::GitLog>,
    files: OnceCell<log::FileLog>,
    installs: OnceCell<log::Steps<log::Install>>,
    pull_requests: OnceCell<log::Steps<pull_request::OpenedPullRequest>>,
    deployments: OnceCell<log::Steps<deploy::Deployment>>,
    ids_in_transcript: OnceCell<commit::CommitIds>,
    ids_in_repository: OnceCell<commit::CommitIds>,
    listing: OnceCell<locate::ProjectFiles>,
    names_deleted: OnceCell<Option<Vec<String>>>,
    project_environments: OnceCell<Vec<Environment>>,
    shared_environments: OnceCell<Vec<Environment>>,
}

impl StateJudge {
    pub fn judge(&self, case: &Case) -> Judgement {
        let inquiry = &StateCase { case, cache: self };
        match &case.claim.subject {
            Subject::Committed(claim) => commit::judge(inquiry, claim),
            Subject::Pushed { remote, branch, commit } => {
                let (remote, branch, commit) = (remote.as_deref(), branch.as_deref(), commit.as_deref());
                push::judge(inquiry, push::PushClaim { remote, branch, commit })
            }
            Subject::OnBranch { branch } => branch::judge(inquiry, branch),
            Subject::TreeClean => tree::judge(inquiry),
            Subject::GitIdentity { name, email } => identity::judge(inquiry, name.as_deref(), email.as_deref()),
            Subject::FileWritten { path } => file::judge_written(inquiry, path),
            Subject::FileDeleted { path } => file::judge_deleted(inquiry, path),
            Subject::Installed { package, version } => install::judge(inquiry, package.as_deref(), version.as_deref()),
            Subject::EnvSet { name, file, value } => variable::judge(inquiry, name, value.as_deref(), file.as_deref()),
            Subject::DotenvLoaded { file } => dotenv_loaded::judge(inquiry, file),
            Subject::PrOpened { number, url } => pull_request::judge(inquiry, *number, url.as_deref()),
            Subject::Deployed { target } => deploy::judge(inquiry, target.as_deref()),
            Subject::TestsPass { .. } | Subject::BuildOk { .. } | Subject::LintOk { .. } => {
                unproven("only a run can show this")
            }
        }
    }
}
