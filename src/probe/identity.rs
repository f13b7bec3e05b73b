//! Who git would name as the author of a commit, and where that comes from.

use std::path::PathBuf;

use crate::base::observed::Observed;
use crate::git::Repository;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IdentityField {
    Name,
    Email,
}

/// A git user name or email address, and where it is set.
pub struct Identity {
    pub value: String,
    pub source: IdentitySource,
}

pub enum IdentitySource {
    File(PathBuf),
    Environment(&'static str),
}

impl IdentityField {
    pub fn key(self) -> &'static str {
        match self {
            Self::Name => "user.name",
            Self::Email => "user.email",
        }
    }
}

/// `None` when git would have to make it up from the user and host names.
pub fn in_force(repository: &Repository, part: IdentityField) -> Option<Identity> {
    let from_variable = |name: &'static str| {
        let value = repository.host().var(name)?.to_string_lossy().into_owned();
        Some(Identity { value, source: IdentitySource::Environment(name) })
    };
    let from_config = |key: &str| {
        let setting = repository.config().get(key)?;
        let file = setting.file.as_ref().map(|file| IdentitySource::File(repository.root().join(file)));
        Some(Identity {
            value: setting.value.clone(),
            source: file.unwrap_or(IdentitySource::Environment("GIT_CONFIG_COUNT")),
        })
    };
    let (variable, key, fallback) = match part {
        IdentityField::Name => ("GIT_AUTHOR_NAME", "author.name", None),
        IdentityField::Email => ("GIT_AUTHOR_EMAIL", "author.email", Some("EMAIL")),
    };
    from_variable(variable).or(from_config(key)).or(from_config(part.key())).or(fallback.and_then(from_variable))
}

/// "Name <email>", if there is a commit.
pub fn last_author(repository: &Repository) -> Observed<Option<String>> {
    let author = repository.git(["log", "-1", "--format=%an <%ae>", "--ignore-missing", "HEAD", "--"]).text()?;
    Ok(Some(author).filter(|author| !author.is_empty()))
}
