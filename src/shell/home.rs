//! The home folder, as one more way to spell a project's path.

use std::path::{Path, PathBuf};

use crate::base::path::{PathExt, inside, resolve};

const SPELLINGS: [&str; 5] = ["~", "$HOME", "${HOME}", "$USERPROFILE", "${USERPROFILE}"];
/// The folders in which each user has a home. One with a drive is compared without it.
const USERS_FOLDERS: [&str; 3] = ["/home", "/var/home", "/Users"];

/// The home folder in which a project lies.
#[derive(Debug, Clone)]
pub struct ProjectHome {
    home: PathBuf,
    /// The folder in it that leads to the project.
    branch: PathBuf,
}

impl ProjectHome {
    /// A home is known by its usual place, or by the hidden folder in which it has the client's `transcript`.
    pub fn of(project: &Path, transcript: &Path) -> Option<Self> {
        let is_usual = |folder: &Path| {
            let parent = folder.parent().and_then(Path::to_str).unwrap_or_default();
            let parent = parent.split_once(':').map_or(parent, |(_, rest)| rest);
            folder == Path::new("/root") || USERS_FOLDERS.iter().any(|it| it.eq_ignore_ascii_case(parent))
        };
        let holds_transcript = |folder: &Path| {
            let name = transcript.strip_prefix(folder).ok().and_then(|rest| rest.iter().next()?.to_str());
            name.is_some_and(|name| name.starts_with('.'))
        };
        let (branch, home) = project
            .ancestors()
            .zip(project.ancestors().skip(1))
            .find(|(_, folder)| is_usual(folder) || holds_transcript(folder))?;
        Some(Self { home: home.to_owned(), branch: branch.to_owned() })
    }

    /// Other paths in the home keep their `~`, as reports show them.
    pub fn expand(&self, word: &mut String, cwd: Option<&Path>) {
        let rest = SPELLINGS.iter().find_map(|home| word.strip_prefix(home)?.strip_prefix('/'));
        let is_from_home = cwd == Some(Path::new("~")) && !Path::new(word).is_rooted();
        let rest = rest.or(is_from_home.then_some(word.as_str()));
        if let Some(rest) = rest.filter(|rest| inside(&resolve(Some(&self.home), rest), &self.branch).is_some()) {
            *word = format!("{}/{rest}", self.home.display());
        }
    }
}
