//! Which secrets each file and each session holds, by fingerprint.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use crate::agents::StoreContents;
use crate::formats::sqlite::Database;
use crate::secrets::scan::Container;
use crate::secrets::scrub::plan::ScrubPlan;

pub type Fingerprints = BTreeSet<String>;

pub fn by_file<'a>(found: &'a ScrubPlan) -> HashMap<&'a Path, Fingerprints> {
    let names: HashMap<_, _> = found.secrets.iter().map(|it| (&it.found.secret, &it.fingerprint)).collect();
    let name = |(secret, _): &(_, _)| names.get(secret).map(|&name| name.clone());
    found.targets.iter().map(|target| (&*target.path, target.tallies.iter().filter_map(name).collect())).collect()
}

/// A side file that several sessions use counts for none of them.
pub fn by_session(
    all: &StoreContents,
    found: &ScrubPlan,
    files: &HashMap<&Path, Fingerprints>,
) -> HashMap<String, Fingerprints> {
    let mut held = in_rows(all, found);
    let own = all.sessions.iter().flat_map(|(id, owned)| owned.files.iter().map(move |file| (id, &file.path)));
    let named = all.side_files.iter().filter(|it| it.users.len() == 1);
    for (id, path) in own.chain(named.filter_map(|file| Some((file.users.first()?, &file.path)))) {
        held.entry(id.clone()).or_default().extend(files.get(&**path).into_iter().flatten().cloned());
    }
    held
}

fn in_rows(all: &StoreContents, found: &ScrubPlan) -> HashMap<String, Fingerprints> {
    let ours: HashSet<&Path> = all.sessions.values().flat_map(|it| &it.rows).map(|rows| &*rows.database).collect();
    let mut cells: BTreeMap<&Path, BTreeMap<(&str, i64), Fingerprints>> = BTreeMap::new();
    for secret in &found.secrets {
        for spot in secret.found.spots.iter().filter(|spot| ours.contains(&*spot.path)) {
            if let Container::Cell { table, row: Some(row), .. }
            | Container::DecompressedCell { table, row: Some(row), .. } = &spot.container
            {
                let rows = cells.entry(&spot.path).or_default();
                rows.entry((table, *row)).or_default().insert(secret.fingerprint.clone());
            }
        }
    }
    let mut held: HashMap<_, Fingerprints> = HashMap::new();
    for (database, rows) in cells.into_iter().filter_map(|(path, rows)| Some((Database::open(path).ok()?, rows))) {
        for ((table, row), fingerprints) in rows {
            if let Some(id) = all.session_of_row(&database, table, row) {
                held.entry(id).or_default().extend(fingerprints);
            }
        }
    }
    held
}
