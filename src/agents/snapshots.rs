//! The copies of the user's files that clients keep as git objects.
//!
//! One path stands for each set of them: a client's own git folder, or the name of a session's refs inside the
//! project's git folder. The latter need not exist on disk, since git packs refs.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use super::{AGENTS, Agent, HistoryFile, HistoryKind};
use crate::base::host::Host;
use crate::git::{self, Objects, Repository};

/// The beginnings of the names of all agents' refs.
pub fn checkpoint_refs() -> impl Iterator<Item = &'static str> {
    AGENTS.iter().filter_map(|agent| agent.checkpoint_refs)
}

/// The objects for which `path` stands, if it is that of a [`HistoryKind::Snapshots`].
pub fn objects_at(path: &Path) -> Option<Objects> {
    let Some(prefix) = checkpoint_refs().find(|prefix| path.parent().is_some_and(|it| it.ends_with(prefix))) else {
        return holds_objects(path).then(|| Objects::Own { git_dir: path.to_owned() });
    };
    let git_dir = path.ancestors().nth(Path::new(prefix).iter().count() + 1)?.to_owned();
    Some(Objects::AddedBy { git_dir, name: format!("{prefix}{}", path.file_name()?.to_str()?) })
}

/// Less than git asks of its folders, so that a damaged one is reported and not passed over.
pub(super) fn holds_objects(folder: &Path) -> bool {
    folder.join("objects").is_dir()
}

/// One for each session of `agent` that has refs in the repository whose root is `project`.
pub(super) fn in_project(host: &Host, agent: &Agent, project: &Path) -> io::Result<Vec<HistoryFile>> {
    let Some(prefix) = agent.checkpoint_refs.filter(|prefix| git::may_have_refs(project, prefix)) else {
        return Ok(Vec::new());
    };
    let Some(repository) = Repository::discover(host, project).map_err(|error| io::Error::other(error.cause))? else {
        return Ok(Vec::new());
    };
    let refs = repository.refs()?;
    let sessions: BTreeSet<_> = refs.iter().filter_map(|it| it.name.strip_prefix(prefix)?.split('/').next()).collect();
    let file = |session| {
        let path = PathBuf::from_iter([repository.common_dir(), prefix.as_ref(), Path::new(session)]);
        HistoryFile::new(path, agent.name, HistoryKind::Snapshots, Some(session))
    };
    Ok(sessions.into_iter().map(file).collect())
}
