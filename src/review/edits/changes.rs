//! The agent's changes to files, in order, with as much of their content as the transcript shows.

use std::borrow::Cow;
use std::path::Path;

use super::patterns::Cue;
use super::shell;
use crate::activity::edits::relevance;
use crate::activity::named_path::portable;
use crate::agents::session::{Action, Actor, Ending, FileWrite, Replacement, Session, WriteKind};
use crate::shell::runners::Language;

const TEMPORARY_FOLDERS: &[&str] = &["/tmp/", "/var/tmp/", "/var/folders/", "/private/"];
const FOREIGN_FOLDERS: &[&str] = &["node_modules", "vendor", ".venv", "site-packages", "testdata", "fixtures"];

/// One change to a file, or to the files that a folder or a wildcard takes in.
pub struct Revision<'a> {
    pub position: usize,
    /// With `/`, and relative to the session's folder where it lies inside. Empty for that folder itself.
    pub path: String,
    pub content: RevisionContent<'a>,
}

pub enum RevisionContent<'a> {
    Hunks(Cow<'a, [Replacement]>),
    /// What a `sed` or a script says that it replaces. It may have matched nothing.
    Intended(Vec<Replacement>),
    /// The whole new text, if it is known. There may have been a file before.
    Written(&'a str),
    Removed,
    MovedTo(String),
    /// Changed, in a way that the transcript does not show.
    Unseen,
    /// Put back by git. What was committed meanwhile stays, unless an older commit is the source.
    Restored {
        from_older_commit: bool,
    },
}

impl Revision<'_> {
    /// Each stretch before and after.
    pub fn hunks(&self) -> Vec<(&str, &str)> {
        let replacements: &[Replacement] = match &self.content {
            RevisionContent::Hunks(hunks) => hunks,
            RevisionContent::Intended(hunks) => hunks,
            RevisionContent::Written(text) => return vec![("", text)],
            _ => &[],
        };
        replacements.iter().map(|it| (it.before.as_str(), it.after.as_str())).collect()
    }

    pub fn language(&self) -> Option<Language> {
        Language::of(self.path.as_ref())
    }

    /// Whether the transcript leaves some of the change to be looked up in git.
    pub fn is_partly_unseen(&self) -> bool {
        matches!(self.content, RevisionContent::Intended(_) | RevisionContent::Written(_) | RevisionContent::Unseen)
    }
}

pub fn of(session: &Session) -> Vec<Revision<'_>> {
    let root = session.cwd.as_ref().map(|cwd| portable(&cwd.to_string_lossy())).unwrap_or_default();
    let (mut revisions, mut scripts) = (Vec::new(), shell::OwnScripts::new());
    for (position, event) in session.events.iter().enumerate() {
        if session.has_undone(event) || !matches!(event.actor, Actor::Agent | Actor::Subagent) {
            continue;
        }
        let found = match &event.action {
            Action::Write(write) if write.succeeded != Some(false) => vec![(write.path.clone(), content_of(write))],
            Action::Command(command) if command.ending != Ending::Denied => {
                shell::changes(position, event, command, &scripts)
            }
            _ => continue,
        };
        for (path, mut content) in found {
            if let RevisionContent::Written(text) = content
                && !relevance::is_test_file(&path)
                && shell::writes_files(text)
            {
                scripts.insert(file_name(&portable(&path.to_string_lossy())).to_owned(), text);
            }
            let Some(path) = in_project(&path, &root) else { continue };
            if let RevisionContent::MovedTo(target) = &mut content {
                *target = in_project(target.as_ref(), &root).unwrap_or_default();
            }
            revisions.push(Revision { position, path, content });
        }
    }
    revisions
}

pub fn content_of(write: &FileWrite) -> RevisionContent<'_> {
    match write.change {
        WriteKind::Deleted => RevisionContent::Removed,
        _ if !write.replacements.is_empty() => RevisionContent::Hunks(Cow::Borrowed(&write.replacements)),
        WriteKind::Created => RevisionContent::Written(write.added_text.as_deref().unwrap_or_default()),
        WriteKind::Edited => RevisionContent::Unseen,
    }
}

/// `None` for a temporary file, or one that is not the project's to keep.
fn in_project(path: &Path, root: &str) -> Option<String> {
    let path = portable(&path.to_string_lossy());
    let inside = path.strip_prefix(root).filter(|rest| rest.is_empty() || rest.starts_with('/') && !root.is_empty());
    let is_beside =
        root.rsplit_once('/').is_some_and(|(above, _)| above.len() > "/tmp".len() && path.starts_with(above));
    let is_temporary =
        TEMPORARY_FOLDERS.iter().any(|folder| path.starts_with(folder)) || path.contains("/AppData/Local/Temp/");
    let path = match inside {
        Some(rest) => rest.trim_start_matches('/'),
        None if !is_beside && is_temporary => return None,
        None => &path,
    };
    (!path.split('/').any(|part| FOREIGN_FOLDERS.contains(&part))).then(|| path.to_owned())
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether it is source code that only tests use.
pub fn is_test_code(path: &str) -> bool {
    Language::of(path.as_ref()).is_some() && relevance::is_test(path.as_ref())
}

/// Whether a runner would look for tests in it, by its name.
pub fn is_test_suite(path: &str) -> bool {
    let folder = path.rsplit('/').nth(1);
    match Language::of(path.as_ref()) {
        None | Some(Language::Shell) => false,
        Some(Language::Rust) if folder == Some("tests") || file_name(path) == "tests.rs" => true,
        Some(Language::JavaScript) if matches!(folder, Some("__tests__" | "test")) => true,
        Some(Language::Python) => relevance::is_test_file(path.as_ref()) || file_name(path) == "tests.py",
        // `test_helper.rb` and `test_util.go` hold none.
        Some(Language::Go) => path.ends_with("_test.go"),
        Some(_) => relevance::is_test_file(path.as_ref()) && !file_name(path).starts_with("test_helper"),
    }
}

/// Whether it is a folder of tests, or a wildcard in one.
pub fn is_test_folder(path: &str) -> bool {
    let name = file_name(path);
    let is_source = !path.split('/').any(|part| part.starts_with('.') || part.starts_with("__") && part != "__tests__");
    (name == "*" || !name.contains('.'))
        && is_source
        && relevance::is_test(path.as_ref())
        && !relevance::is_by_product(path)
        && !relevance::is_disposable(path.as_ref())
}

pub fn may_hold_tests(path: &str) -> bool {
    is_test_code(path) || path.ends_with(".rs")
}

pub fn is_settings(path: &str) -> bool {
    [Cue::SettingsFile, Cue::CiFile, Cue::HookFile].iter().any(|cue| cue.is_in(path))
}

/// Whether `path` is `pattern`, lies in it, or fits its wildcard.
pub fn takes_in(pattern: &str, path: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, rest)) => path.starts_with(start) && path.ends_with(rest.rsplit('*').next().unwrap_or(rest)),
        None => pattern.is_empty() || path.strip_prefix(pattern).is_some_and(|it| it.is_empty() || it.starts_with('/')),
    }
}
