//! Finding rollouts: all in a store, and those that one refers to.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::places;
use super::rollout::forked_from;
use crate::agents::catalog::jsonl_stem;
use crate::agents::layout::{UUID_LENGTH, is_uuid};
use crate::agents::{Catalog, SessionBuilder, StoredSession};
use crate::base::host::Host;

const STORES: [&str; 2] = ["sessions", "archived_sessions"];
/// Year, month, day and file.
const STORE_DEPTH: usize = 4;

/// The rollouts that one refers to, looked for in its store, beside it, and in this machine's store.
pub struct RelatedRollouts<'a> {
    host: &'a Host,
    of: &'a Path,
    /// By id. They are listed when the first is needed.
    paths: Option<HashMap<String, PathBuf>>,
    taken: HashSet<String>,
}

impl<'a> RelatedRollouts<'a> {
    pub fn of(host: &'a Host, stored: &'a StoredSession) -> Self {
        // After a rewind a thread goes on in a new file, whose parent has the thread's own id.
        let own_id = jsonl_stem(&stored.path).and_then(id_in).filter(|id| is_uuid(id)).unwrap_or(&stored.id);
        Self { host, of: &stored.path, paths: None, taken: HashSet::from([own_id.to_owned()]) }
    }

    /// The parents of a fork, nearest first, each with the number of its bytes that the fork inherits.
    pub fn ancestors(&mut self, builder: &mut SessionBuilder) -> Vec<(PathBuf, u64)> {
        let mut ancestors: Vec<(PathBuf, u64)> = Vec::new();
        while let Some((id, length)) = forked_from(ancestors.last().map_or(self.of, |(path, _)| path))
            && let Some(path) = self.take(&id, "parent", builder)
        {
            ancestors.push((path, length));
        }
        ancestors
    }

    /// Gives each thread once, so that threads which name each other cannot make a loop.
    pub fn take(&mut self, id: &str, relation: &str, builder: &mut SessionBuilder) -> Option<PathBuf> {
        if !self.taken.insert(id.to_owned()) {
            return None;
        }
        let path = self.paths.get_or_insert_with(|| rollouts_around(self.host, self.of)).remove(id);
        if path.is_none() {
            builder.session.warnings.push(format!("cannot find the {relation} thread {id}, so what it did is missing"));
        }
        path
    }
}

/// Where an id comes twice, the rollout that is nearer to `path` counts.
fn rollouts_around(host: &Host, path: &Path) -> HashMap<String, PathBuf> {
    let catalog = &mut Catalog::default();
    let store = path.ancestors().take(STORE_DEPTH + 1).find(|folder| STORES.iter().any(|name| folder.ends_with(name)));
    let mut roots = Vec::from_iter(places::root(host));
    roots.extend(store.and_then(Path::parent).map(Path::to_owned));
    roots.dedup();
    let mut paths: HashMap<_, _> = roots.iter().flat_map(|root| rollouts_under(root, catalog)).collect();
    paths.extend(path.parent().into_iter().flat_map(|folder| rollouts_in(folder, 1, catalog)));
    paths
}

/// Each with its id.
pub fn rollouts_under(root: &Path, catalog: &mut Catalog) -> Vec<(String, PathBuf)> {
    STORES.iter().flat_map(|store| rollouts_in(&root.join(store), STORE_DEPTH, catalog)).collect()
}

fn rollouts_in(folder: &Path, depth: usize, catalog: &mut Catalog) -> Vec<(String, PathBuf)> {
    let files = catalog.jsonl_files(folder, depth).into_iter();
    files.filter_map(|(path, stem)| Some((id_in(&stem)?.to_owned(), path))).collect()
}

pub fn id_in(stem: &str) -> Option<&str> {
    let name = stem.strip_prefix("rollout-")?;
    name.get(name.len().saturating_sub(UUID_LENGTH)..)
}
