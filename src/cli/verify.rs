//! `afterrun verify`.

use std::path::{Path, PathBuf};

use super::console::{Console, ReportOptions};
use crate::base::error::{Error, Result};
use crate::base::host::{Host, real_path};
use crate::base::path::normalize;
use crate::git::Repository;
use crate::receipts::receipt::{file, storage};
use crate::receipts::verify::{self, VerifyRequest};
use crate::report::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// A receipt, or `last` for the newest stored one
    file: PathBuf,
    /// A file or folder that must be in the receipt's commit
    #[arg(long, value_name = "PATH")]
    artifact: Vec<PathBuf>,
    /// Require a signature by one of the keys in this file, written as for `ssh-keygen -Y verify`
    #[arg(long, value_name = "FILE")]
    allowed_signers: Option<PathBuf>,
    /// Fail unless HEAD has the receipt's content
    #[arg(long)]
    current: bool,
    #[command(flatten)]
    report: ReportOptions,
}

pub fn run(args: &Args, host: &Host, console: &Console) -> Result<Outcome> {
    let repository = Repository::require(host, host.cwd(), "run it in a clone of the project")?;
    let path = storage::resolve(host, repository.root(), &args.file)?.unwrap_or_else(|| host.cwd().join(&args.file));
    let bytes = file::read(&path)?;
    let receipt = file::parse(&path, &file::json(&path, &bytes)?)?.ok_or_else(|| {
        Error::new(
            format!("{} is not a receipt of afterrun", path.display()),
            "take one with `afterrun receipt -o FILE`",
        )
    })?;
    let allowed_signers = args.allowed_signers.as_ref().map(|list| host.cwd().join(list));
    // A list that cannot be read is an error, not a key that is missing from it.
    allowed_signers.as_deref().map(file::read).transpose()?;
    let artifacts = args.artifact.iter().map(|path| from_root(&real_path(host.cwd()).join(path), repository.root()));
    let request = VerifyRequest {
        receipt: &receipt,
        file: (&path, &bytes),
        artifacts: artifacts.collect::<Result<_>>()?,
        allowed_signers,
        must_be_current: args.current,
    };
    console.report(&verify::verify(&request, &repository), args.report)
}

/// The file need not be on disk, since this clone may be on another commit.
fn from_root(path: &Path, root: &Path) -> Result<String> {
    let normal = normalize(path);
    let inside = normal.strip_prefix(root).ok().filter(|inside| !inside.as_os_str().is_empty()).ok_or_else(|| {
        Error::new(format!("{} is not inside the repository", path.display()), "name a file or folder in it")
    })?;
    Ok(inside.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"))
}
