//! `afterrun restore`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::console::{Console, ReportOptions};
use crate::base::error::{Error, Result};
use crate::base::host::{Host, interrupt, pipe};
use crate::base::temporary;
use crate::git::Repository;
use crate::report::Outcome;
use crate::rescue::bundle;
use crate::rescue::restore::{self, RescueSource};

#[derive(clap::Args)]
pub struct Args {
    /// A bundle from `afterrun save`, - for standard input, or URL#REF. In a clone, a remote's name will do for the URL
    source: String,
    /// A new or empty folder
    #[arg(value_name = "NEW_DIR")]
    folder: PathBuf,
    /// Also fetch the history that the rescue builds on from here
    #[arg(long, value_name = "URL")]
    from: Vec<String>,
    /// Has no effect: restore replaces nothing, and so never asks
    #[arg(long = "yes", short = 'y')]
    _yes: bool,
    #[command(flatten)]
    report: ReportOptions,
}

pub fn run(args: &Args, host: &Host, console: &mut Console) -> Result<Outcome> {
    temporary::clear_leftovers(&host.temp_dir());
    let scratch = host.scratch_dir()?;
    let source = source(&args.source, host, scratch.path())?;
    let from: Vec<_> = args.from.iter().map(|place| url_of(place, host)).collect();
    let _deferred = interrupt::defer();
    console.report(&restore::restore(host, &source, &host.cwd().join(&args.folder), &from)?, args.report)
}

/// What can be read only once is copied into `scratch`.
fn source(typed: &str, host: &Host, scratch: &Path) -> Result<RescueSource> {
    let path = host.cwd().join(typed);
    let is_pipe = path.exists() && !path.is_file() && !path.is_dir();
    if typed == "-" || is_pipe {
        let copy = scratch.join("standard input");
        let kept = match typed {
            "-" => bundle::keep(io::stdin(), &copy),
            _ => pipe::open(&path, File::options().read(true)).and_then(|pipe| bundle::keep(pipe, &copy)),
        };
        return kept.map(|()| RescueSource::File(copy)).map_err(|error| Error::io("read", typed.as_ref(), &error));
    }
    if path.is_file() || typed.ends_with(".bundle") && !typed.contains('#') {
        return Ok(RescueSource::File(path));
    }
    let (place, name) = match typed.rsplit_once('#') {
        Some((place, name)) => (place, Some(name)),
        None if typed.starts_with("refs/") => ("origin", Some(typed)),
        None => (typed, None),
    };
    Ok(RescueSource::Remote { url: url_of(place, host), name: name.map(str::to_owned) })
}

/// Git will run in another folder, where a relative path or a remote's name would mean nothing.
fn url_of(place: &str, host: &Host) -> String {
    let repository = Repository::discover(host, host.cwd()).ok().flatten();
    let remotes = repository.map(|repository| repository.remotes()).unwrap_or_default();
    match remotes.iter().filter(|remote| remote.name == place).min_by_key(|remote| !remote.is_push_url) {
        Some(remote) => remote.portable_url(),
        None if host.cwd().join(place).exists() => host.cwd().join(place).to_string_lossy().into_owned(),
        None => place.to_owned(),
    }
}
