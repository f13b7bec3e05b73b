//! Captures what all worktrees share: refs, stashes, tags, LFS objects and settings.

use std::collections::BTreeSet;

use super::Base;
use super::capture::{Capture, Draft};
use crate::git::{Answer, Failure, Ref, Repository, commits_among, lfs};
use crate::rescue::manifest::{self, Stash};
use crate::work::{self, Mark};

/// Git's own bookkeeping, and what belongs to one worktree.
const NOT_SHARED: [&str; 5] = ["refs/stash", "refs/prefetch/", "refs/bisect/", "refs/rewritten/", "refs/worktree/"];

pub fn capture(
    capture: &mut Capture,
    repository: &Repository,
    named: &BTreeSet<String>,
    base: &Base,
    draft: &mut Draft,
) -> Result<(), Failure> {
    let narrowed_to = capture.options.narrowed_to.as_ref();
    // Git keeps whole seconds.
    let is_recent = |time: Option<jiff::Timestamp>| {
        narrowed_to.is_none_or(|it| {
            time.zip(it.session_start).is_some_and(|(time, start)| time.as_second() >= start.as_second())
        })
    };
    let times = work::creation_times(repository)?;
    let checked_out: Vec<_> =
        draft.manifest.worktrees.iter().filter_map(|it| Some(format!("refs/heads/{}", it.branch.as_ref()?))).collect();
    let rebased = draft.manifest.refs.keys().cloned().collect::<Vec<_>>();
    for found in repository.refs()? {
        let name = found.name.as_str();
        let is_copy = name.starts_with("refs/remotes/") || work::tool_refs().any(|prefix| name.starts_with(prefix));
        let is_wanted = match () {
            () if NOT_SHARED.iter().any(|prefix| name.starts_with(prefix)) => false,
            () if is_copy => !name.ends_with("/HEAD") && capture.options.target.is_none(),
            () => {
                checked_out.contains(&found.name)
                    || rebased.contains(&found.name)
                    || is_recent(times.get(name).copied())
            }
        };
        if is_wanted {
            keep_ref(capture, repository, found, base, draft)?;
        }
    }
    for stash in repository.stashes()?.into_iter().filter(|stash| is_recent(stash.time)) {
        capture.contents.stashes.push(capture.named(repository, &stash.message));
        draft.tips.insert(stash.id.clone());
        draft.manifest.stashes.push(Stash { id: stash.id, message: stash.message });
    }
    draft.tips.extend(
        draft.manifest.refs.iter().filter(|(name, _)| name.starts_with("refs/rescued/")).map(|(_, id)| id.clone()),
    );
    keep_named(repository, named, base, draft)?;
    large_files(capture, repository, base, draft)?;
    let shallow = crate::probe::disk::read_text(&repository.common_dir().join("shallow")).ok().flatten();
    draft.manifest.shallow = shallow.unwrap_or_default().lines().map(str::to_owned).collect();
    draft.manifest.is_partial = repository.config().each("remote", "promisor").any(|(_, value)| value == "true")
        || repository.config().get("extensions.partialclone").is_some();
    draft.manifest.settings = settings(repository, &draft.manifest, narrowed_to.is_some());
    Ok(())
}

fn keep_ref(
    capture: &mut Capture,
    repository: &Repository,
    found: Ref,
    base: &Base,
    draft: &mut Draft,
) -> Result<(), Failure> {
    let Ref { name, id, commit } = found;
    let is_listed = |answer: &&Answer| answer.refs.as_ref().is_ok_and(|refs| refs.get(&name) == Some(&id));
    if name.starts_with("refs/tags/") && !base.answers.iter().any(is_listed) {
        capture.contents.refs.push(capture.named(repository, &name.replacen("refs/tags/", "tag ", 1)));
        capture.contents.marks.push(Mark::tag(repository, &name, &id));
        draft.tagged.extend(commit.clone());
    }
    // Only a commit can be a parent, so any other object goes into the tree.
    let mut object = id.clone();
    while Some(&object) != commit.as_ref() && !base.ids.contains(object.as_str()) {
        let kind = repository.git(["cat-file", "-t", &object]).text()?;
        if kind != "tag" {
            draft.tree.put(format!("objects/{object}"), if kind == "tree" { "040000" } else { "100644" }, &object);
            break;
        }
        let tag = repository.git(["cat-file", "tag", &object]).bytes()?;
        draft.tree.write(format!("tags/{object}"), "100644", &tag);
        object = String::from_utf8_lossy(&tag).split_whitespace().nth(1).unwrap_or_default().to_owned();
    }
    // A tracking ref holds nobody's work, so it is kept only where its commit is.
    draft.tips.extend(commit.filter(|_| !name.starts_with("refs/remotes/") || base.answers.is_empty()));
    draft.manifest.refs.insert(name, id);
    Ok(())
}

/// The commits that the repository around this one needs. One that no ref would keep gets a ref.
fn keep_named(
    repository: &Repository,
    named: &BTreeSet<String>,
    base: &Base,
    draft: &mut Draft,
) -> Result<(), Failure> {
    let present = commits_among(repository.git(["cat-file"]), named)?;
    if present.is_empty() {
        return Ok(());
    }
    let kept = base.commits(repository.git(["cat-file"]))?.into_iter().chain(draft.tips.iter().cloned());
    let loose = repository.git(["rev-list", "--stdin"]).input_range(&present, kept).lines()?;
    for id in present.iter().filter(|id| loose.contains(id)) {
        draft.manifest.refs.insert(format!("refs/rescued/{id}"), id.clone());
    }
    draft.tips.extend(present);
    Ok(())
}

fn large_files(capture: &mut Capture, repository: &Repository, base: &Base, draft: &mut Draft) -> Result<(), Failure> {
    let narrow: Vec<_> = ["--single-worktree"].into_iter().chain(draft.tips.iter().map(String::as_str)).collect();
    let mut objects = lfs::stored_objects(repository, capture.options.narrowed_to.as_ref().map(|_| narrow.as_slice()))?;
    for answer in &base.answers {
        // Where a remote cannot say, the objects go in.
        let wanted: BTreeSet<_> = objects.keys().cloned().collect();
        if let Some(Ok(missing)) = (!wanted.is_empty()).then(|| lfs::missing_from(repository, &answer.remote, &wanted))
        {
            objects.retain(|pointer, _| missing.contains(pointer));
        }
    }
    let store = lfs::store(repository);
    let files: Vec<_> = objects.keys().map(|pointer| pointer.path_in(&store)).collect();
    for ((pointer, path), id) in objects.iter().zip(super::worktree::store(capture, &draft.scratch, &files)?) {
        match id {
            Ok(id) => {
                draft.tree.put(format!("lfs/{}", pointer.oid), "100644", &id);
                capture.contents.lfs_objects.push(capture.named(repository, path));
                capture.contents.marks.push(Mark::object(repository, &pointer.oid));
            }
            Err(reason) => capture.leave_out(&repository.root().join(path), format!("its LFS object: {reason}")),
        }
    }
    Ok(())
}

fn settings(repository: &Repository, manifest: &manifest::Manifest, is_narrowed: bool) -> Vec<(String, String)> {
    let mut settings = Vec::new();
    let remotes = repository.remotes();
    for remote in
        remotes.iter().filter(|remote| repository.config().get(&format!("remote.{}.url", remote.name)).is_some())
    {
        let is_first = !settings.iter().any(|(key, _)| *key == format!("remote.{}.url", remote.name));
        let has_others = remotes.iter().filter(|other| other.name == remote.name).count() > 1;
        let keys = [is_first.then_some("url"), (has_others && remote.is_push_url).then_some("pushurl")];
        settings.extend(
            keys.into_iter().flatten().map(|key| (format!("remote.{}.{key}", remote.name), remote.portable_url())),
        );
    }
    for setting in repository.config().settings() {
        let (key, value) = (setting.key.as_str(), crate::git::without_password(&setting.value));
        let branch = key.strip_prefix("branch.").and_then(|rest| rest.rsplit_once('.'));
        let is_kept = match branch {
            Some((branch, _)) => !is_narrowed || manifest.refs.contains_key(&format!("refs/heads/{branch}")),
            None => !key.starts_with("remote.") || key.ends_with(".fetch"),
        };
        settings.extend((is_kept && !setting.is_users_own()).then(|| (key.to_owned(), value)));
    }
    settings.retain(|(key, value)| manifest::is_portable(key, value));
    settings
}
