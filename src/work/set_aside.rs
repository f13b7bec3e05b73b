//! Branches, tags and stashes that the user chose to live with. They are known by id, so new work on one counts again.

use serde::{Deserialize, Serialize};

use super::stored_key;
use crate::base::error::{Error, Result};
use crate::base::state::{self, State};
use crate::base::text::{count, short_id};
use crate::detect::storable;
use crate::git::Repository;
use crate::report::{Document, NextStep, Outcome, Report, Row, Section, Tone};

/// The stored list of risks that the user has set aside.
#[derive(Default, Serialize, Deserialize)]
pub struct SetAside {
    entries: Vec<SetAsideEntry>,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct SetAsideEntry {
    /// The git folder that its worktrees share.
    repository: String,
    id: String,
    /// What the user called it.
    name: String,
}

/// The risks that are set aside in one repository.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SetAsideReport {
    set_aside: Vec<SetAsideEntry>,
}

impl State for SetAside {
    const FILE: &'static str = "set-aside.json";
    const VERSION: u32 = 1;
}

impl SetAside {
    pub(super) fn holds(&self, repository: &Repository, id: &str) -> bool {
        self.entries.iter().any(|entry| entry.id == id && entry.repository == stored_key(repository))
    }

    pub fn add(repository: &Repository, names: &[String]) -> Result<()> {
        state::update(repository.host(), |state: &mut Self| {
            for name in names {
                let id = resolve(repository, name)?.ok_or_else(|| {
                    Error::new(
                        format!("{name} names nothing in this repository"),
                        "give an id that `afterrun work` shows",
                    )
                })?;
                if !state.holds(repository, &id) {
                    state.entries.push(SetAsideEntry {
                        repository: stored_key(repository),
                        id,
                        name: storable(name).into_owned(),
                    });
                }
            }
            Ok(())
        })
    }

    pub fn remove(repository: &Repository, names: &[String]) -> Result<()> {
        state::update(repository.host(), |state: &mut Self| {
            for name in names {
                let id = resolve(repository, name)?;
                // The branch may have moved, or be gone.
                let is_meant = |entry: &SetAsideEntry| {
                    id.as_ref() == Some(&entry.id)
                        || entry.name == storable(name)
                        || (name.len() >= 4 && entry.id.starts_with(name))
                };
                let before = state.entries.len();
                state.entries.retain(|entry| entry.repository != stored_key(repository) || !is_meant(entry));
                if state.entries.len() == before {
                    return Err(Error::new(format!("{name} is not set aside"), "see `afterrun work --list-set-aside`"));
                }
            }
            Ok(())
        })
    }

    pub fn list(repository: &Repository) -> Result<SetAsideReport> {
        let Self { mut entries } = state::load(repository.host())?;
        entries.retain(|entry| entry.repository == stored_key(repository));
        Ok(SetAsideReport { set_aside: entries })
    }
}

fn resolve(repository: &Repository, name: &str) -> Result<Option<String>> {
    Ok(repository.git(["rev-parse", "--verify", "--quiet", "--end-of-options", name]).optional()?)
}

impl Report for SetAsideReport {
    const SCHEMA: &'static str = "afterrun/set-aside/v1";

    fn document(&self) -> Document {
        let Some(first) = self.set_aside.first() else {
            return Document::new(Tone::Plain, "Nothing is set aside here.");
        };
        let headline = format!("{} set aside here.", count(self.set_aside.len(), "thing is", "things are"));
        let rows = self.set_aside.iter().map(|entry| Row::new(Tone::Plain, short_id(&entry.id), &entry.name));
        let undo = NextStep::new(format!("afterrun work --bring-back {}", short_id(&first.id)), "count it again");
        Document { sections: vec![Section::new("", rows)], next: vec![undo], ..Document::new(Tone::Plain, headline) }
    }

    fn outcome(&self, _strict: bool) -> Outcome {
        Outcome::Clean
    }
}
