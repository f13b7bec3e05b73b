//! The ignored files that the new folder lacks, and without which a retry is another experiment.

use std::path::Path;
use std::time::Duration;

use serde::Serialize;

use super::beside;
use super::outcome::RewoundFile;
use crate::base::disk;
use crate::base::host::Host;
use crate::base::key::Key;
use crate::base::quote::Shell;
use crate::base::suggest;
use crate::base::text::shell_quote;
use crate::detect::Redactor;
use crate::receipts::receipt::format::{Inputs, Receipt};
use crate::receipts::receipt::{ReceiptOptions, ReceiptTaker, key_id};

const HASHING_TIME: Duration = Duration::from_secs(2);
/// Generated folders that no run makes again by itself.
const INSTALLED: &[&str] = &["node_modules", ".venv", "venv", "vendor"];

/// What was ignored in the project, and is not in the new folder.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct IgnoredFiles {
    /// Generated ones aside.
    pub files: Vec<RewoundFile>,
    /// The command, for a POSIX shell, that copies those which the project still has.
    pub copy: Option<String>,
    /// Folders of packages, which are better installed than copied.
    pub to_install: Vec<String>,
}

impl IgnoredFiles {
    /// By `baseline`, the receipt of the moment, and without one by what `original` has today.
    pub fn of(host: &Host, baseline: Option<&Receipt>, [original, folder]: [&Path; 2], redactor: &Redactor) -> Self {
        let key = if baseline.is_some() { Key::of(host) } else { Key::for_this_run() }.ok();
        let today = key.as_ref().and_then(|key| inputs_today(host, key, original));
        let then = baseline.and_then(|baseline| baseline.inputs.known());
        let Some(inputs) = then.or(today.as_ref()) else { return Self::default() };
        let has_one_key = baseline.zip(key.as_ref()).is_some_and(|(baseline, key)| baseline.key_id == key_id(key));
        let is_in = |root: &Path, name: &str| root.join(name).symlink_metadata().is_ok();
        let reason = |name: &str| {
            let digests = [then, today.as_ref()].map(|it| it?.ignored.get(name)?.known().filter(|_| has_one_key));
            match digests {
                _ if !is_in(original, name) => "the project no longer has it",
                [Some(a), Some(b)] if a == b => "the project has it as it was",
                [Some(_), Some(_)] => "the project has it, but it has changed since",
                _ if then.is_some() => "the project has it; it may have changed since",
                _ => "the project has it today; it may be newer",
            }
        };
        let (generated, large): (Vec<_>, Vec<_>) = inputs.caches.iter().partition(|(_, cache)| cache.is_generated);
        let names = inputs.ignored.keys().chain(large.into_iter().map(|(name, _)| name));
        let names: Vec<_> = names.filter(|name| !is_in(folder, name)).collect();
        let at_hand: Vec<_> = names.iter().filter(|name| is_in(original, name)).map(|it| format!("./{it}")).collect();
        let installed = generated.into_iter().map(|(name, _)| name);
        Self {
            files: names
                .iter()
                .map(|name| RewoundFile { path: (*name).clone(), reason: reason(name).into() })
                .collect(),
            copy: copy_command(&at_hand, original, folder, redactor),
            to_install: installed.filter(|name| INSTALLED.contains(&disk::name(name.as_ref()))).cloned().collect(),
        }
    }
}

fn inputs_today(host: &Host, key: &Key, original: &Path) -> Option<Inputs> {
    let there = original.is_dir().then(|| host.clone().with_cwd(original))?;
    let options = ReceiptOptions { hashing_time: Some(HASHING_TIME), ..ReceiptOptions::default() };
    ReceiptTaker::new(&there, key, &options).inputs().known().cloned()
}

/// Unlike `cp`, `tar` keeps each file in its subfolder on every system.
fn copy_command(names: &[String], original: &Path, folder: &Path, redactor: &Redactor) -> Option<String> {
    let quoted = |path: &Path| shell_quote(&path.to_string_lossy()).into_owned();
    let command = |what: &str| {
        let pack = |archive: &str| format!("tar -cf {archive} -C {} {what}", quoted(original));
        let unpack = |archive: &str| format!("tar -xf {archive} -C {}", quoted(folder));
        if suggest::shell() != Shell::PowerShell {
            return format!("{} | {}", pack("-"), unpack("-"));
        }
        // Before version 7.4 its pipes take everything for text.
        let archive = quoted(&folder.join(".afterrun-ignored.tar"));
        format!("{}; {}; Remove-Item -Force -LiteralPath {archive}", pack(&archive), unpack(&archive))
    };
    let words = names.iter().map(|name| shell_quote(name)).collect::<Vec<_>>().join(" ");
    if names.is_empty() {
        None
    } else if beside::can_be_typed(&command(&words), &words, redactor) {
        Some(command(&words))
    } else {
        let list = beside::keep("ignored.list", &(names.join("\0") + "\0"), folder)?;
        Some(command(&format!("--null -T {}", quoted(&list))))
    }
}
