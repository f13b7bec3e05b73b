//! The rescues in the state folder and on the remotes: listing them, and removing those that are spare.

mod report;
mod sole_copy;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

pub use self::report::RescueList;
use self::report::{ListedRescue, RescueFate};
use self::sole_copy::OtherCopies;
use super::bundle::{self, BundleHeader};
use super::{BRANCHES, REFS};
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::observed::Unknown;
use crate::base::{disk, state};
use crate::detect::storable;
use crate::git::{Remote, RemoteAnswer, Repository, ScratchRepository};

/// Where a rescue goes that is saved without `-o`.
pub fn folder(host: &Host) -> Result<PathBuf> {
    Ok(state::required_folder(host)?.join("rescues"))
}

/// What stands before the name in the file of a rescue of the folder `root`.
pub fn file_prefix(root: &Path) -> String {
    format!("{}-", storable(disk::name(root)))
}

/// All the rescues that can be found from here.
#[derive(Default)]
pub struct KeptRescues<'a> {
    scratch: Option<ScratchRepository<'a>>,
    /// One for each in the report.
    places: Vec<RescuePlace<'a>>,
    pub report: RescueList,
}

enum RescuePlace<'a> {
    File(PathBuf),
    Ref { remote: &'a Remote, name: &'a str, id: &'a str },
}

impl<'a> KeptRescues<'a> {
    /// Changes nothing. Each is compared with the newer ones that are not spare, so the spare ones can all go together.
    pub fn find(host: &Host, repository: Option<&'a Repository>) -> Result<Self> {
        let (mut kept, mut anywhere) = (Self::default(), BTreeSet::new());
        if let Some(repository) = repository {
            let answers = Vec::from_iter(repository.survey().answers.iter().filter(|it| it.remote.is_push_url));
            repository.survey().fetch(repository, &answers);
            kept.scratch = Some(ScratchRepository::beside(repository, true)?);
            let mut asked = BTreeSet::new();
            for answer in answers.into_iter().filter(|answer| asked.insert(answer.remote.portable_url())) {
                anywhere.extend(kept.add_pushed(answer));
            }
            anywhere.extend(repository.refs()?.into_iter().map(|found| found.id));
            anywhere.extend(repository.stashes()?.into_iter().map(|stash| stash.id));
        }
        kept.add_stored(&folder(host)?, repository, OtherCopies(anywhere))?;
        Ok(kept)
    }

    /// Returns what stays on that remote. A copy on this machine is no reason to remove one from there.
    fn add_pushed(&mut self, RemoteAnswer { remote, refs, .. }: &'a RemoteAnswer) -> BTreeSet<String> {
        let (refs, scratch) = match (refs, &self.scratch) {
            (Ok(refs), Some(scratch)) => (refs, scratch),
            (refs, _) => {
                self.report
                    .doubts
                    .extend(refs.as_ref().err().map(|why| format!("{} did not answer: {why}", remote.name)));
                return BTreeSet::new();
            }
        };
        let (mut rescues, mut copies) = (Vec::new(), OtherCopies::default());
        for (name, id) in refs {
            match name.strip_prefix(REFS).or_else(|| name.strip_prefix(BRANCHES)) {
                Some(short) => rescues.push((short, name.as_str(), id.as_str())),
                None if name.starts_with("refs/heads/") || name.starts_with("refs/tags/") => {
                    _ = copies.0.insert(id.clone())
                }
                None => {}
            }
        }
        rescues.sort_by_key(|(short, ..)| Reverse(*short));
        if !rescues.is_empty() {
            // One that does not arrive cannot be compared, which is said of it below.
            let _ = scratch.fetch(remote, &Vec::from_iter(rescues.iter().map(|(_, name, _)| *name)));
        }
        for (short, name, id) in rescues {
            let source = format!("{}#{name}", remote.name);
            self.report.rescues.push(ListedRescue::new(short, source, None, copies.why_keep(scratch, id)));
            self.places.push(RescuePlace::Ref { remote, name, id });
        }
        copies.0
    }

    fn add_stored(&mut self, folder: &Path, repository: Option<&Repository>, mut copies: OtherCopies) -> Result<()> {
        let mut files = Vec::new();
        let listed = disk::list(folder).map_err(|Unknown(why)| Error::new(why, "check its permissions"))?;
        for path in
            listed.into_iter().filter(|path| path.extension().is_some_and(|it| it == "bundle") && path.is_file())
        {
            let refs = BundleHeader::read(&path).map(|(header, _)| header.refs).unwrap_or_default();
            let name = refs.iter().find_map(|(_, name)| name.strip_prefix(REFS)).unwrap_or(disk::name(&path));
            files.push((name.to_owned(), path));
        }
        files.sort();
        let prefix = repository.map(|repository| file_prefix(repository.root()));
        for (name, path) in files.into_iter().rev() {
            let is_ours = prefix.as_ref().is_some_and(|prefix| disk::name(&path) == format!("{prefix}{name}.bundle"));
            let why_keep = match &self.scratch {
                Some(scratch) if is_ours => match unpack(scratch, &path) {
                    Ok(id) => copies.why_keep(scratch, &id),
                    Err(error) => Some(error.cause),
                },
                _ => Some("it is compared only in the repository that it is from".to_owned()),
            };
            let bytes = path.metadata().ok().map(|found| found.len());
            self.report.rescues.push(ListedRescue::new(&name, path.display().to_string(), bytes, why_keep));
            self.places.push(RescuePlace::File(path));
        }
        Ok(())
    }

    /// Those that are named or, if none is, the spare ones. Returns whether there are any.
    pub fn choose_for_removal(&mut self, names: &[String]) -> Result<bool> {
        let rescues = &mut self.report.rescues;
        if let Some(unknown) = names.iter().find(|name| !rescues.iter().any(|rescue| rescue.is_called(name))) {
            return Err(Error::new(format!("there is no rescue {unknown}"), "list them with `afterrun save --list`"));
        }
        for rescue in rescues.iter_mut() {
            let is_named = names.iter().any(|name| rescue.is_called(name));
            if is_named || names.is_empty() && rescue.why_keep.is_none() {
                rescue.fate = RescueFate::ToBeRemoved;
            }
        }
        Ok(rescues.iter().any(|rescue| rescue.fate == RescueFate::ToBeRemoved))
    }

    pub fn remove_chosen(&mut self) {
        for (rescue, place) in self.report.rescues.iter_mut().zip(&self.places) {
            let removed = match (place, &self.scratch) {
                _ if rescue.fate != RescueFate::ToBeRemoved => continue,
                (RescuePlace::File(path), _) => fs::remove_file(path).map_err(|error| error.to_string()),
                (RescuePlace::Ref { remote, name, id }, Some(scratch)) => {
                    scratch.delete(remote, id, name).map_err(|failure| failure.to_string())
                }
                (RescuePlace::Ref { .. }, None) => continue,
            };
            rescue.fate = if removed.is_ok() { RescueFate::Removed } else { RescueFate::NotRemoved };
            rescue.failure = removed.err();
        }
    }
}

/// Returns the id of its commit.
fn unpack(scratch: &ScratchRepository, path: &Path) -> Result<String> {
    let (header, pack) = BundleHeader::read(path)?;
    bundle::unpack(scratch.git(["index-pack"]), pack).map_err(|why| bundle::damaged(path, &why.to_string()))?;
    header.rescue().map(str::to_owned).ok_or_else(|| bundle::damaged(path, "it names no rescue"))
}
