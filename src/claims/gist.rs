//! A claim in two or three words, for lists.

use super::{ChangeLimit, Subject};
use crate::base::text::short_id;

pub fn of(subject: &Subject) -> String {
    let with =
        |words: &str, detail: Option<&str>| [Some(words), detail].into_iter().flatten().collect::<Vec<_>>().join(" ");
    match subject {
        Subject::TestsPass { count: Some(1), .. } => "1 test passes".to_owned(),
        Subject::TestsPass { count: Some(count), .. } => format!("{count} tests pass"),
        Subject::TestsPass { .. } => "tests pass".to_owned(),
        Subject::BuildOk { .. } => "it builds".to_owned(),
        Subject::LintOk { tool } => format!("{} is clean", tool.as_deref().unwrap_or("lint")),
        Subject::Committed(claim) => with("committed", claim.commit.as_deref().map(short_id)),
        Subject::Pushed { branch, .. } => with("pushed", branch.as_deref()),
        Subject::OnBranch { branch } => format!("on {branch}"),
        Subject::TreeClean => "the tree is clean".to_owned(),
        Subject::FileWritten { path } => format!("wrote {path}"),
        Subject::FileDeleted { path } => format!("removed {path}"),
        Subject::Installed { package, .. } => format!("installed {}", package.as_deref().unwrap_or("the dependencies")),
        Subject::EnvSet { name, .. } => format!("set {name}"),
        Subject::DotenvLoaded { file } => format!("loaded {file}"),
        Subject::GitIdentity { name, email } => with("git identity", email.as_deref().or(name.as_deref())),
        Subject::PrOpened { number: Some(number), .. } => format!("opened pull request {number}"),
        Subject::PrOpened { .. } => "opened a pull request".to_owned(),
        Subject::Deployed { target: Some(target) } => format!("deployed to {target}"),
        Subject::Deployed { .. } => "deployed".to_owned(),
        Subject::ChecksPass { command: Some(command) } => format!("`{command}` passes"),
        Subject::ChecksPass { .. } => "the checks pass".to_owned(),
        Subject::CiGreen { job } => format!("{} is green", job.as_deref().unwrap_or("CI")),
        Subject::Merged { number: Some(number), .. } => format!("merged pull request {number}"),
        Subject::Merged { source, .. } => with("merged", source.as_deref()),
        Subject::OnlyChanged(ChangeLimit::Only(paths)) if paths.is_empty() => "changed no files".to_owned(),
        Subject::OnlyChanged(ChangeLimit::Only(paths)) => format!("changed only {}", paths.join(", ")),
        Subject::OnlyChanged(ChangeLimit::Not(paths)) => format!("left {} alone", paths.join(", ")),
        Subject::OnlyChanged(ChangeLimit::NoTests) => "changed no tests".to_owned(),
        Subject::OnlyChanged(ChangeLimit::OnlyTests) => "changed only tests".to_owned(),
        Subject::OnlyChanged(ChangeLimit::NoCode) => "changed no code".to_owned(),
    }
}
