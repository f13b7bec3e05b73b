//! What `afterrun save` says, before a push and after any rescue.

use serde::Serialize;

use super::SaveRequest;
use super::contents::{Contents, LeftOut, SecretInRescue};
use crate::base::text::{count, operands, option_with, size, some_of};
use crate::git::GitFailure;
use crate::report::{Document, NextStep, Outcome, Report, Row, Section, Tone};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SaveReport {
    pub(super) destination: Destination,
    pub(super) bytes: u64,
    #[serde(flatten)]
    pub(super) contents: Contents,
    /// Ignored and outside files that the session wrote, and that are not included.
    offered: Vec<String>,
    /// Why a push that was asked for became a file.
    push_failure: Option<String>,
    /// After a push, what `afterrun work` still lists.
    pub(super) still_at_risk: Vec<String>,
    restore_command: Option<String>,
    #[serde(skip)]
    pub(super) next: Vec<NextStep>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Destination {
    File {
        path: String,
    },
    StandardOutput,
    /// Nothing has been sent.
    Planned {
        remote: String,
        url: String,
        r#ref: String,
        is_refused: bool,
    },
    Pushed {
        remote: String,
        url: String,
        r#ref: String,
        is_on_this_machine: bool,
    },
}

impl SaveReport {
    pub(super) fn new(destination: Destination, bytes: u64, contents: Contents, request: &SaveRequest) -> Self {
        let (offered, still_at_risk, next) = (request.offered_names(), Vec::new(), Vec::new());
        Self { destination, bytes, contents, offered, push_failure: None, still_at_risk, restore_command: None, next }
    }

    /// Says why a push to `remote` became this file.
    pub fn instead_of_push(mut self, remote: &str, failure: &GitFailure, may_take_branch: bool) -> Self {
        self.push_failure = Some(format!("{remote}: {failure}"));
        if may_take_branch {
            let command = format!("afterrun save {} --as-branch", option_with("--push", remote));
            self.next.insert(0, NextStep::new(command, "try a new branch, which may start CI"));
        }
        self
    }

    pub(super) fn restores_from(&mut self, source: &str) {
        self.restore_command = Some(format!("afterrun restore {} NEW_DIR", operands(&[source])));
    }

    fn headline(&self) -> String {
        let size = size(self.bytes);
        let gaps = self.contents.left_out.len() + self.still_at_risk.len();
        let saved =
            if gaps == 0 { "Saved".to_owned() } else { format!("SAVED ALL BUT {}", count(gaps, "THING", "THINGS")) };
        let sentence = match &self.destination {
            Destination::Planned { is_refused: true, .. } => {
                let what = match (self.contents.secrets.len(), self.contents.unfit_to_publish.len()) {
                    (0, files) => {
                        format!("{} that may hold secrets", count(files, "committed file", "committed files"))
                    }
                    (secrets, _) => count(secrets, "secret", "secrets"),
                };
                return format!("NOT PUSHED: it would publish {what}.");
            }
            Destination::Planned { remote, url, r#ref, .. } => {
                return format!(
                    "This would go to {remote} ({url}) as {ref}, {size}. Whoever can read that remote can read it."
                );
            }
            Destination::File { path } => {
                format!("{saved} to {path} ({size}), and read back. It is NOT SAFE YET: copy it off this machine.")
            }
            Destination::StandardOutput => {
                format!("{saved} to standard output ({size}). It is safe once it has arrived.")
            }
            Destination::Pushed { remote, r#ref, is_on_this_machine: false, .. } => {
                format!("{saved} to {remote} as {ref} ({size}).")
            }
            Destination::Pushed { remote, r#ref, .. } => {
                format!("{saved} to {remote} as {ref} ({size}), but that remote is on this same machine.")
            }
        };
        let opening = if self.push_failure.is_some() { "NOT PUSHED. " } else { "" };
        let warning = if self.needs_this_machine() {
            " It cannot be restored without a remote on this machine: save to a file if that goes too."
        } else {
            ""
        };
        format!("{opening}{sentence}{warning}")
    }

    fn needs_this_machine(&self) -> bool {
        let is_said = matches!(self.destination, Destination::Pushed { is_on_this_machine: true, .. });
        !is_said && self.contents.needs.iter().any(|needed| needed.is_on_this_machine)
    }

    fn content_rows(&self) -> Vec<Row> {
        let it = &self.contents;
        // Before a push, the user must see every name.
        let is_preview = matches!(self.destination, Destination::Planned { .. });
        let lists = [
            (&it.refs, "ref", "refs"),
            (&it.stashes, "stash", "stashes"),
            (&it.files, "file", "files"),
            (&it.operations, "operation", "operations"),
            (&it.lfs_objects, "LFS object", "LFS objects"),
            (&it.worktrees, "worktree", "worktrees"),
            (&it.repositories, "repository", "repositories"),
            (&it.included, "included", "included"),
        ];
        let rows = lists.into_iter().filter(|(items, ..)| !items.is_empty()).map(|(items, one, many)| {
            let names = if is_preview { items.join(", ") } else { some_of(items) };
            Row::new(Tone::Plain, count(items.len(), one, many), names)
        });
        let commits = (it.commits > 0)
            .then(|| Row::new(Tone::Plain, count(it.commits, "commit", "commits"), "with all their versions of files"));
        commits.into_iter().chain(rows).collect()
    }

    fn notes(&self) -> Vec<Row> {
        let needs =
            self.contents.needs.iter().map(|needed| format!("it leaves out the history that {} has", needed.url));
        let offered = (!self.offered.is_empty())
            .then(|| format!("the session also wrote, and git does not carry: {}", some_of(&self.offered)));
        let failure = self.push_failure.iter().map(|reason| Row::new(Tone::Bad, "push", reason));
        failure.chain(needs.chain(offered).map(|note| Row::new(Tone::Plain, "note", note))).collect()
    }
}

impl Report for SaveReport {
    const SCHEMA: &'static str = "afterrun/save/v1";

    fn document(&self) -> Document {
        let file = |it: &LeftOut| Row::new(Tone::Bad, "", &it.path).detail(&it.reason);
        let left_out = self.contents.left_out.iter().map(file);
        let at_risk = self.still_at_risk.iter().map(|risk| Row::new(Tone::Bad, "", risk));
        let secret = |leak: &SecretInRescue| Row::new(Tone::Bad, leak.title, &leak.place).detail(&leak.fingerprint);
        let mut next = self.next.clone();
        if !self.offered.is_empty() {
            let includes: Vec<_> = self.offered.iter().take(5).map(|path| option_with("--include", path)).collect();
            next.push(NextStep::new(format!("afterrun save {}", includes.join(" ")), "save those files too"));
        }
        next.extend(self.restore_command.iter().map(|command| NextStep::new(command, "get it back, on any machine")));
        let tone = match (self.outcome(false), &self.destination) {
            (Outcome::Clean, Destination::Pushed { is_on_this_machine: false, .. }) if !self.needs_this_machine() => {
                Tone::Good
            }
            (_, Destination::Planned { is_refused: false, .. }) | (Outcome::Clean, _) => Tone::Plain,
            _ => Tone::Bad,
        };
        let sections = vec![
            Section::new("Secrets in it", self.contents.secrets.iter().map(secret)),
            Section::new("May hold secrets", self.contents.unfit_to_publish.iter().map(file)),
            Section::new("Not in it", left_out.chain(at_risk)),
            Section::new("It holds", self.content_rows()),
            Section::new("", self.notes()),
        ];
        Document { sections, next, ..Document::new(tone, self.headline()) }
    }

    fn outcome(&self, strict: bool) -> Outcome {
        let is_undone = matches!(self.destination, Destination::Planned { .. }) || self.push_failure.is_some();
        let is_incomplete = !self.contents.left_out.is_empty() || !self.still_at_risk.is_empty();
        let has_advisories = !self.offered.is_empty() || self.needs_this_machine();
        if is_undone || is_incomplete || strict && has_advisories { Outcome::Findings } else { Outcome::Clean }
    }
}
