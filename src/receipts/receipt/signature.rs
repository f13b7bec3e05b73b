//! Signing a file, and checking its signature, with the user's own `ssh-keygen`.

use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::time::Duration;

use crate::base::disk;
use crate::base::error::{Error, Result};
use crate::base::host::{Host, process};
use crate::base::observed::{Observed, Unknown};
use crate::base::text::excerpt;

const NAMESPACE: &str = "afterrun-receipt";
const DEADLINE: Duration = Duration::from_secs(15);

pub enum SignatureCheck {
    /// By this principal of the list.
    Allowed(String),
    /// It fits the file. The key is not in the list, or there was no list.
    UnlistedKey(String),
    Broken,
}

pub fn path_for(file: &Path) -> PathBuf {
    file.with_added_extension("sig")
}

/// The signature of `text`. `ssh-keygen` may ask for a passphrase or a touch, so it keeps the terminal.
pub fn sign(host: &Host, key: &Path, text: &str) -> Result<String> {
    let program = host.which("ssh-keygen").ok_or_else(|| Error::new("ssh-keygen is not on PATH", "install OpenSSH"))?;
    let scratch = host.scratch_dir()?;
    let file = scratch.path().join("receipt");
    std::fs::write(&file, text).map_err(|error| Error::io("write", &file, &error))?;
    let mut command = host.command(&program);
    command.args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"]).arg(host.cwd().join(key)).arg(&file);
    let output = command.stdin(Stdio::inherit()).output().map_err(|error| Error::io("run", &program, &error))?;
    if !output.status.success() {
        let cause = format!("ssh-keygen cannot sign: {}", excerpt(&String::from_utf8_lossy(&output.stderr), 200));
        return Err(Error::new(cause, "name a private SSH key, or a public one whose private half is in ssh-agent"));
    }
    std::fs::read_to_string(path_for(&file)).map_err(|error| Error::io("read", &path_for(&file), &error))
}

/// Both paths are absolute.
pub fn check(host: &Host, signed: &[u8], signature: &Path, allowed_signers: Option<&Path>) -> Observed<SignatureCheck> {
    let program = host.which("ssh-keygen").ok_or_else(|| Unknown("ssh-keygen is not installed".into()))?;
    let ask = |operation: &str, more: &[&std::ffi::OsStr]| -> Observed<Output> {
        let mut command = host.command(&program);
        command.args(["-Y", operation, "-n", NAMESPACE, "-s"]).arg(signature).args(more);
        process::run(command, signed, DEADLINE).map_err(|_| Unknown("ssh-keygen did not answer".into()))
    };
    let intact = ask("check-novalidate", &[])?;
    if !intact.status.success() {
        let is_too_old = String::from_utf8_lossy(&intact.stderr).contains("usage: ssh-keygen");
        return if is_too_old {
            Err(Unknown("this ssh-keygen is too old to check it".into()))
        } else {
            Ok(SignatureCheck::Broken)
        };
    }
    if let Some(list) = allowed_signers {
        let principals = ask("find-principals", &["-f".as_ref(), list.as_ref()])?.stdout;
        for principal in String::from_utf8_lossy(&principals).lines().filter(|line| !line.is_empty()) {
            if ask("verify", &["-f".as_ref(), list.as_ref(), "-I".as_ref(), principal.as_ref()])?.status.success() {
                return Ok(SignatureCheck::Allowed(principal.to_owned()));
            }
        }
    }
    let said = String::from_utf8_lossy(&intact.stdout);
    Ok(SignatureCheck::UnlistedKey(said.split_whitespace().last().unwrap_or_default().to_owned()))
}

pub fn is_signature(path: &Path) -> bool {
    matches!(disk::read_text(path), Ok(Some(text)) if text.starts_with("-----BEGIN SSH SIGNATURE-----"))
}
