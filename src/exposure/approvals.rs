//! Extensions that the user has looked at. They are known by content, so a change is heard of again.

use serde::{Deserialize, Serialize};

use super::extensions::{Approval, Extension};
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::state::{self, State};

const MIN_PREFIX_LENGTH: usize = 6;

/// The stored list of extensions that the user has approved.
#[derive(Default, Serialize, Deserialize)]
pub struct Approvals {
    approved: Vec<Approved>,
}

#[derive(Serialize, Deserialize)]
struct Approved {
    name: String,
    hash: String,
}

impl State for Approvals {
    const FILE: &'static str = "approved.json";
    const VERSION: u32 = 1;
}

impl Approvals {
    /// Records the user's choices, each a hash or its start, and marks `extensions` by all that are on record.
    pub fn apply(host: &Host, extensions: &mut [Extension], approve: &[String], withdraw: &[String]) -> Result<()> {
        if !approve.is_empty() || !withdraw.is_empty() {
            state::update(host, |approvals: &mut Self| {
                withdraw.iter().try_for_each(|choice| approvals.withdraw(choice))?;
                approve.iter().try_for_each(|choice| approvals.approve(choice, extensions))
            })?;
        }
        let Self { approved } = state::load(host)?;
        for extension in extensions {
            extension.approval = match approved.iter().find(|it| it.hash == extension.hash) {
                Some(_) => Approval::Approved,
                None if approved.iter().any(|it| it.name == extension.name) => Approval::Changed,
                None => Approval::None,
            };
        }
        Ok(())
    }

    fn approve(&mut self, choice: &str, extensions: &[Extension]) -> Result<()> {
        let Some(found) = extensions.iter().find(|it| is_start(choice, &it.hash)) else {
            let next_step = "it may have changed; run `afterrun exposure` again";
            return Err(Error::new(format!("no extension has the hash {choice}"), next_step));
        };
        self.approved.retain(|it| it.hash != found.hash);
        self.approved.push(Approved { name: found.name.clone(), hash: found.hash.clone() });
        Ok(())
    }

    fn withdraw(&mut self, choice: &str) -> Result<()> {
        match self.approved.extract_if(.., |it| it.name == choice || is_start(choice, &it.hash)).count() {
            0 => Err(Error::new(format!("{choice} is not approved"), "give its name or its hash")),
            _ => Ok(()),
        }
    }
}

fn is_start(choice: &str, hash: &str) -> bool {
    choice.len() >= MIN_PREFIX_LENGTH && hash.starts_with(choice)
}
