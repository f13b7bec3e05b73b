//! A rescue as a bundle.

use std::path::{Path, PathBuf};

use super::commit::Rescue;
use super::report::{Destination, SaveReport};
use super::{OnProgress, SaveRequest, walk};
use crate::base::error::{Error, Result};
use crate::base::fs::AtomicFile;
use crate::base::host::interrupt;
use crate::base::path::PathExt;
use crate::base::text::{shell_quote, short_id};
use crate::base::{state, temporary};
use crate::report::NextStep;
use crate::rescue::stored;

/// Replaces whatever is at `chosen`, which is absolute. Without one, it goes to the state folder.
pub fn to_file(request: &SaveRequest, chosen: Option<&Path>, progress: OnProgress) -> Result<SaveReport> {
    let _deferred = interrupt::defer();
    let (rescue, contents) = walk::capture(request, None, progress)?;
    let path = chosen.map_or_else(|| default_path(request, &rescue), |path| Ok(path.to_owned()))?;
    let unwritable = |error| Error::io("write", &path, &error);
    let (folder, scratch) = (path.parent().unwrap_or(&path), request.repository.host().scratch_dir()?);
    temporary::clear_leftovers(folder);
    scratch.note_draft_in(folder).map_err(|error| Error::io("write in", scratch.path(), &error))?;
    // It gets its name only once it has been read back.
    let draft = AtomicFile::create(&path).map_err(unwritable)?;
    let bytes = rescue.write(draft.file(), draft.temporary_path())?;
    draft.commit().map_err(unwritable)?;
    let path = path.real().unwrap_or(path);
    let mut report = SaveReport::new(Destination::File { path: path.display().to_string() }, bytes, contents, request);
    // The name that we give is too long for a command on one line, and its commit tells it from any other.
    let source =
        if chosen.is_some() { path.clone() } else { path.with_file_name(format!("*{}*", short_id(&rescue.commit))) };
    let copy = format!("scp {} .", shell_quote(&format!("THIS_MACHINE:{}", source.display())));
    report.next.push(NextStep::new(copy, "run this on another machine"));
    report.restores_from(&path.file_name().unwrap_or_default().to_string_lossy());
    Ok(report)
}

/// Hands `stream` a temporary file that holds the bundle.
pub fn to_stream(
    request: &SaveRequest,
    progress: OnProgress,
    stream: impl FnOnce(&Path) -> Result<()>,
) -> Result<SaveReport> {
    let _deferred = interrupt::defer();
    let (rescue, contents) = walk::capture(request, None, progress)?;
    let (file, bytes) = rescue.write_temporary()?;
    stream(&file)?;
    Ok(SaveReport::new(Destination::StandardOutput, bytes, contents, request))
}

fn default_path(request: &SaveRequest, rescue: &Rescue) -> Result<PathBuf> {
    let folder = stored::folder(rescue.repository.host())?;
    state::make_private_folder(&folder).map_err(|error| Error::io("write in", &folder, &error))?;
    Ok(folder.join(format!("{}{}.bundle", stored::file_prefix(request.root()), rescue.name)))
}
