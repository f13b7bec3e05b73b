//! A clean copy of one transcript, for sharing. It gets its name only once a search finds nothing in it.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::NamedTempFile;

use super::finder::{Secrets, touches};
use super::plan::{ScrubOptions, ScrubPlan};
use super::report::{self, SecretEntry};
use super::screen;
use crate::agents::session::Session;
use crate::agents::{self, ClientFolders};
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::path::PathExt;
use crate::formats::head;
use crate::report::{Document, Outcome, Report, Row, Section, Tone};
use crate::secrets::erase;
use crate::secrets::{Inventory, SearchDisplay, SearchScope, Searcher};

/// A copy of a history file that is being made without its secrets.
pub struct CleanCopy<'a> {
    original: &'a Path,
    destination: &'a Path,
    may_replace: bool,
    /// Born with mode 600, and removed when dropped.
    draft: NamedTempFile,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CopyReport {
    original: String,
    copy: String,
    /// `false` if a secret could not be erased.
    written: bool,
    secrets: Vec<SecretEntry>,
    notes: Vec<String>,
}

impl<'a> CleanCopy<'a> {
    pub fn begin(host: &Host, original: &'a Path, destination: &'a Path, may_replace: bool) -> Result<Self> {
        require_text(host, original)?;
        require_free(original, destination, may_replace)?;
        let folder = host.cwd().join(destination.parent().unwrap_or(destination));
        let draft = NamedTempFile::new_in(folder).map_err(|error| Error::io("write", destination, &error))?;
        Ok(Self { original, destination, may_replace, draft })
    }

    /// `scope` is the original, and `everything` a search of all that may tell which values in it are secret.
    pub fn write(
        self,
        scope: SearchScope,
        searcher: &Searcher,
        everything: &Inventory,
        onlooker: &mut dyn SearchDisplay,
    ) -> Result<CopyReport> {
        let before = searcher.search(scope, Some(everything), onlooker);
        // Nothing is lost here, so what is only doubtful goes too.
        let choice = ScrubOptions { erases_doubtful: true, ..ScrubOptions::default() };
        let plan = ScrubPlan::new(searcher, &before, choice)?;
        self.write_draft(&plan)?;
        let after = searcher.search(SearchScope::of_file(self.draft.path()), Some(&before), onlooker);
        self.finish(&plan, &ScrubPlan::new(searcher, &after, ScrubOptions::default())?)
    }

    fn write_draft(&self, plan: &ScrubPlan) -> Result<()> {
        require_read_in_full(plan, self.original)?;
        let find = |records: &[u8]| {
            let mut unlisted = plan.finder.unlisted_in(records, self.original);
            let opaque = agents::protected(None, records).opaque;
            unlisted.retain(|copy| !opaque.iter().any(|range| touches(copy, range)));
            [plan.erasure(records, self.original, None, None, &Secrets::new()).ranges, unlisted.concat()].concat()
        };
        let mut writer = BufWriter::new(self.draft.as_file());
        let written = erase::copy(self.original, &mut writer, &find).and_then(|_| writer.flush());
        written.map_err(|error| Error::io("write", self.destination, &error))
    }

    /// `rest` is what a search found in the draft.
    fn finish(self, plan: &ScrubPlan, rest: &ScrubPlan) -> Result<CopyReport> {
        require_read_in_full(rest, self.destination)?;
        let (Self { original, destination, may_replace, draft }, written) = (self, rest.secrets.is_empty());
        if written {
            let kept = if may_replace { draft.persist(destination) } else { draft.persist_noclobber(destination) };
            kept.map_err(|failure| Error::io("write", destination, &failure.error))?;
        }
        let [original, copy] = [original, destination].map(|path| path.display().to_string());
        Ok(CopyReport { original, copy, written, secrets: report::secrets(plan, rest), notes: plan.notes() })
    }
}

/// Clean copies of a session's transcripts, made in `folder`, each with its name. `None` if one cannot be made.
pub fn copy_transcripts(
    session: &Session,
    folder: &Path,
    searcher: &Searcher,
    onlooker: &mut dyn SearchDisplay,
) -> Result<Option<Vec<(String, PathBuf)>>> {
    let everything = searcher.search_everything(Some(session), onlooker);
    let mut copies: Vec<(String, PathBuf)> = Vec::new();
    for (number, original) in session.transcripts.iter().enumerate() {
        let mut name = original.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if copies.iter().any(|(taken, _)| *taken == name) {
            name = format!("{number}-{name}");
        }
        let path = folder.join(&name);
        let Ok(copy) = CleanCopy::begin(searcher.host, original, &path, false) else { return Ok(None) };
        if !copy.write(SearchScope::of_file(original), searcher, &everything, onlooker)?.written {
            return Ok(None);
        }
        copies.push((name, path));
    }
    Ok(Some(copies))
}

fn require_text(host: &Host, original: &Path) -> Result<()> {
    let is_database = head::is_database(original).map_err(|error| Error::io("read", original, &error))?;
    let stores = ClientFolders::new(host);
    let what = if is_database || stores.is_of_database(original) {
        "a database"
    } else if stores.is_login(original) {
        "an agent's login"
    } else {
        return Ok(());
    };
    Err(Error::new(format!("{} is {what}", original.display()), "name a transcript, or an export of the session"))
}

fn require_free(original: &Path, destination: &Path, may_replace: bool) -> Result<()> {
    let Ok(existing) = destination.symlink_metadata() else { return Ok(()) };
    let (cause, next_step) = if destination.real().ok() == original.real().ok() {
        ("is the original", "choose another name, or leave out -o to scrub it in place")
    } else if !existing.is_file() {
        ("exists, and is not a regular file", "choose another name")
    } else if !may_replace {
        ("exists", "choose another name, or add --yes to replace it")
    } else {
        return Ok(());
    };
    Err(Error::new(format!("{} {cause}", destination.display()), next_step))
}

fn require_read_in_full(plan: &ScrubPlan, path: &Path) -> Result<()> {
    plan.inventory.coverage.unreadable.first().map_or(Ok(()), |gap| {
        Err(Error::new(format!("cannot search {}: {}", path.display(), gap.reason), "fix that and try again"))
    })
}

impl Report for CopyReport {
    const SCHEMA: &'static str = "afterrun/scrub-copy/v1";

    fn document(&self) -> Document {
        let Self { copy, secrets, .. } = self;
        let headline = match (self.written, screen::amount(secrets, |secret| secret.copies)) {
            (false, _) => {
                format!("NOT WRITTEN: {} could not be erased.", screen::amount(secrets, |secret| secret.remaining))
            }
            _ if secrets.is_empty() => format!("Wrote {copy}. No secrets were found in it."),
            (true, amount) => format!("Wrote {copy} without {amount}. The original still holds them."),
        };
        let caution = "read it before you share it: a secret with no known shape, name or copy goes unseen";
        let notes = self.notes.iter().map(String::as_str).chain(self.written.then_some(caution));
        let sections = vec![
            Section::new("Secrets", secrets.iter().map(|secret| screen::secret_row(secret, true))),
            Section::new("", notes.map(|note| Row::new(Tone::Plain, "note", note))),
        ];
        Document { sections, ..Document::new(self.outcome(false).tone(), headline) }
    }

    fn outcome(&self, _strict: bool) -> Outcome {
        if self.written { Outcome::Clean } else { Outcome::Findings }
    }
}
