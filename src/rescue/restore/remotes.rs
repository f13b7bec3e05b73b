//! Fetching from remotes: the rescue itself, and the history that it leaves out.

use std::collections::BTreeSet;
use std::fmt::Display;

use crate::base::error::{Error, Result};
use crate::base::text::some_of;
use crate::git::{Git, GitFailure, Repository, UNHURRIED, missing_among, without_credentials};
use crate::rescue::manifest::{Manifest, is_portable};
use crate::rescue::{BRANCHES, REFS};

/// Holds what was fetched until the real refs do.
pub const FETCHED: &str = "refs/afterrun-fetched/";

/// Runs a command whose last argument is a remote. The URL stays off the command line, which others can read.
fn ask(git: Git, url: &str) -> Result<Vec<String>, GitFailure> {
    let answer = git.setting("remote.afterrun-source.url", url).args(["afterrun-source"]).lines();
    answer.map_err(|failure| failure.masked(url))
}

fn fetch(
    repository: &Repository,
    url: &str,
    refspecs: impl IntoIterator<Item = impl Display>,
) -> Result<(), GitFailure> {
    let fetch = repository.git_online(["fetch", "--quiet", "--stdin", "--no-tags", "--no-write-fetch-head"]);
    let fetch = fetch.args(["--no-recurse-submodules", "--no-auto-gc", "--update-shallow"]);
    ask(fetch.deadline(UNHURRIED).input_lines(refspecs), url).map(drop)
}

/// The id and the full name of the rescue called `name`, or of the only one.
pub fn find_rescue(repository: &Repository, url: &str, name: Option<&str>) -> Result<(String, String)> {
    let shown = without_credentials(url);
    let listing = ask(repository.git_online(["ls-remote"]), url)
        .map_err(|failure| Error::new(format!("cannot read {shown}: {failure}"), "name a bundle, or URL#REF"))?;
    let is_rescue = |full: &str| [REFS, BRANCHES].iter().any(|prefix| full.starts_with(prefix));
    let is_meant = |full: &str| name.is_none_or(|name| full == name || full.ends_with(&format!("/{name}")));
    let all: Vec<_> =
        listing.iter().filter_map(|line| line.split_once('\t')).filter(|(_, full)| is_rescue(full)).collect();
    let newest_first: Vec<_> = all.iter().rev().map(|(_, full)| (*full).to_owned()).collect();
    match *all.iter().filter(|(_, full)| is_meant(full)).collect::<Vec<_>>() {
        [(id, full)] => Ok(((*id).to_owned(), (*full).to_owned())),
        _ if all.is_empty() => Err(Error::new(format!("{shown} has no rescue"), "check the URL")),
        _ => Err(Error::new(format!("{shown} has these rescues: {}", some_of(&newest_first)), "name one, as URL#REF")),
    }
}

pub fn fetch_rescue(repository: &Repository, url: &str, name: &str) -> Result<(), GitFailure> {
    fetch(repository, url, [format!("{name}:{FETCHED}rescue")])
}

/// Fetches until the repository has every object in `needed`, and as many of `wanted` as can be had. Returns why
/// remotes failed.
pub fn fetch_base(
    repository: &Repository,
    manifest: &Manifest,
    more: &[String],
    needed: &[String],
    wanted: &[String],
) -> Vec<String> {
    let lacking = |ids: &[String]| {
        missing_among(repository.git(["cat-file"]), ids).unwrap_or_else(|_| ids.iter().cloned().collect())
    };
    // Any remote of a partial clone may have the objects that it lacked.
    let promisors = named_remotes(manifest).filter(|_| manifest.is_partial).map(|(_, url)| url);
    let recorded = manifest.base_remotes.iter().chain(promisors).filter(|url| is_portable("remote.origin.url", url));
    let (mut failures, mut tried) = (Vec::new(), BTreeSet::new());
    for url in more.iter().chain(recorded).filter(|url| tried.insert(*url)) {
        if !manifest.is_partial && lacking(needed).is_empty() && lacking(wanted).is_empty() {
            break;
        }
        let own = format!("{FETCHED}{:08x}", crc32fast::hash(url.as_bytes()));
        let mut refspecs = vec![format!("+refs/heads/*:{own}/heads/*"), format!("+refs/tags/*:{own}/tags/*")];
        if let Some((name, _)) = named_remotes(manifest).find(|(_, its_url)| *its_url == url)
            && !name.contains([':', '*', ' '])
        {
            refspecs.push(format!("+refs/heads/*:refs/remotes/{name}/*"));
        }
        if let Err(failure) = fetch(repository, url, refspecs) {
            failures.push(format!("{}: {failure}", without_credentials(url)));
            continue;
        }
        // A server keeps the commits of a deleted branch for a while. What it refuses is found missing later.
        for id in lacking(needed) {
            let _ = fetch(repository, url, [format!("{id}:{own}/{id}")]);
        }
    }
    failures
}

/// The name and the URL of each remote that the repository had, and that is safe to ask.
fn named_remotes(manifest: &Manifest) -> impl Iterator<Item = (&str, &String)> {
    let settings = manifest.settings.iter().filter(|(key, value)| is_portable(key, value));
    settings.filter_map(|(key, url)| Some((key.strip_prefix("remote.")?.strip_suffix(".url")?, url)))
}
