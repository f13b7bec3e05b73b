//! Whether Time Machine includes a history. Only `tmutil` knows of both kinds of exclusion.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use super::{ExposureKind, Repair, Store};
use crate::agents::HistoryFolder;
use crate::base::error::{Error, Result};
use crate::base::host::{Host, process};
use crate::base::observed::{Observed, Unknown};

const DEADLINE: Duration = Duration::from_secs(20);

/// What it printed on both streams, and whether it succeeded. `None` where there is no Time Machine.
fn tmutil(host: &Host, args: &[&OsStr]) -> Observed<Option<(String, bool)>> {
    let Some(program) = host.which("tmutil") else { return Ok(None) };
    let mut command = host.command(&program);
    command.args(args);
    let output = process::run(command, b"", DEADLINE).map_err(|_| unknown())?;
    Ok(Some((String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(), output.status.success())))
}

fn unknown() -> Unknown {
    Unknown("whether Time Machine includes it: tmutil failed, and may need Full Disk Access".into())
}

pub fn check(host: &Host, history_folder: &HistoryFolder, store: &mut Store) -> Observed<()> {
    match tmutil(host, &["destinationinfo".as_ref()])? {
        None => return Ok(()),
        Some((said, _)) if said.contains("No destinations") => return Ok(()),
        Some((_, false)) => return Err(unknown()),
        Some(_) => {}
    }
    let mut included = Vec::new();
    for top in history_folder.tops() {
        match tmutil(host, &["isexcluded".as_ref(), top.as_ref()])? {
            Some((said, true)) if said.starts_with("[Excluded]") => {}
            Some((said, true)) if said.starts_with("[Included]") => included.push(top),
            _ => return Err(unknown()),
        }
    }
    if !included.is_empty() {
        let advice = Some("an exclusion removes no old backup".into());
        store.expose(ExposureKind::BackedUp, "your Time Machine", "Time Machine includes it", advice);
    }
    store.repairs.extend(included.into_iter().map(Repair::ExcludeFromBackup));
    Ok(())
}

pub fn set_excluded(host: &Host, path: &Path, is_excluded: bool) -> Result<()> {
    let verb = if is_excluded { "addexclusion" } else { "removeexclusion" };
    match tmutil(host, &[verb.as_ref(), path.as_ref()]) {
        Ok(Some((_, true))) => Ok(()),
        _ => Err(Error::new(format!("tmutil failed on {}", path.display()), "give the terminal Full Disk Access")),
    }
}
