//! Claims about git, files, packages and variables.
//!
//! Each kind is judged twice: by the transcript, as of when it was said, and then by the machine, as it is now.
//! [`StateCase`] holds what the kinds share.

mod branch;
mod case;
mod change_limit;
mod ci;
mod commit;
mod deploy;
mod dotenv_loaded;
mod file;
pub mod history;
mod identity;
mod install;
mod locate;
mod lost_commit;
mod lost_edit;
mod merge;
mod pull_request;
mod push;
#[cfg(test)]
mod tests;
mod tree;
mod variable;
mod written_text;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;

use super::Case;
use crate::claims::{Judgement, PriorChanges, Subject};
use crate::probe::packages::Environment;
use case::{StateCase, unproven};

/// The judge of claims about state. It keeps what it learns of the machine for the session's other claims.
#[derive(Default)]
pub struct StateJudge {
    ids_in_transcript: OnceCell<commit::CommitIds>,
    ids_in_repository: OnceCell<commit::CommitIds>,
    listing: OnceCell<locate::ProjectFiles>,
    names_deleted: OnceCell<Option<Vec<String>>>,
    /// By the repository's root.
    prior_changes: RefCell<HashMap<PathBuf, PriorChanges>>,
    project_environments: OnceCell<Vec<Environment>>,
    shared_environments: OnceCell<Vec<Environment>>,
}

impl StateJudge {
    pub fn judge(&self, case: &Case) -> Judgement {
        let case = &StateCase::new(case, self);
        match &case.claim.subject {
            Subject::Committed(claim) => commit::judge(case, claim),
            Subject::Pushed { remote, branch, commit } => {
                let (remote, branch, commit) = (remote.as_deref(), branch.as_deref(), commit.as_deref());
                push::judge(case, push::PushClaim { remote, branch, commit })
            }
            Subject::OnBranch { branch } => branch::judge(case, branch),
            Subject::TreeClean => tree::judge(case),
            Subject::GitIdentity { name, email } => identity::judge(case, name.as_deref(), email.as_deref()),
            Subject::FileWritten { path } => file::judge_written(case, path),
            Subject::FileDeleted { path } => file::judge_deleted(case, path),
            Subject::Installed { package, version } => install::judge(case, package.as_deref(), version.as_deref()),
            Subject::EnvSet { name, file, value } => variable::judge(case, name, value.as_deref(), file.as_deref()),
            Subject::DotenvLoaded { file } => dotenv_loaded::judge(case, file),
            Subject::PrOpened { number, url } => pull_request::judge(case, *number, url.as_deref()),
            Subject::Deployed { target } => deploy::judge(case, target.as_deref()),
            Subject::CiGreen { job } => ci::judge(case, job.as_deref()),
            Subject::Merged { number, source, target } => merge::judge(
                case,
                merge::MergeClaim { number: *number, source: source.as_deref(), target: target.as_deref() },
            ),
            Subject::OnlyChanged(limit) => change_limit::judge(case, limit),
            Subject::ChecksPass { .. }
            | Subject::TestsPass { .. }
            | Subject::BuildOk { .. }
            | Subject::LintOk { .. } => unproven("only a run can show this"),
        }
    }
}
