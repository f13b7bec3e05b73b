//! Searches all that a rescue would publish for secrets: files, old versions, and the messages of commits and tags.

use std::collections::HashSet;
use std::io::{self, Read};

use super::commit::Rescue;
use super::contents::SecretInRescue;
use crate::base::encoding;
use crate::base::error::Result;
use crate::base::host::Host;
use crate::base::key::Key;
use crate::base::state;
use crate::base::text::short_id;
use crate::detect::{CopyFinder, Detector};
use crate::git::{GitFailure, each_object};
use crate::secrets::scan::MIN_SOUGHT_LENGTH;
use crate::secrets::{MarkStatus, Marks, Needles};

const WINDOW: u64 = 8 << 20;
/// Room for the longest value, a private key, to lie across two windows.
const OVERLAP: usize = 64 << 10;

/// The values to look for beyond the rules, and those that the user has dismissed.
pub struct KnownSecrets {
    known: CopyFinder,
    key: Key,
    marks: Marks,
}

impl KnownSecrets {
    pub fn new(host: &Host) -> Result<Self> {
        let mut needles = Needles::default();
        needles.add_projects([host.cwd()]);
        let mut known = CopyFinder::new(MIN_SOUGHT_LENGTH);
        needles.findings.iter().for_each(|needle| known.add(needle.rule, &needle.secret));
        Ok(Self { known, key: Key::of(host)?, marks: state::load(host)? })
    }
}

/// Each secret once, with the first place that holds it.
pub fn search(
    rescue: &Rescue,
    known_secrets: &KnownSecrets,
    named: &dyn Fn(&str) -> String,
) -> Result<Vec<SecretInRescue>, GitFailure> {
    let objects = rescue.objects()?;
    let (mut leaks, mut seen) = (Vec::new(), HashSet::new());
    let ids = objects.iter().map(|(id, _)| id.as_str());
    each_object(rescue.scratch.git(["cat-file"]), ids, rescue.scratch.folder(), &mut |position, kind, content| {
        let Some((id, path)) = objects.get(position) else { return Ok(()) };
        if kind == "tree" {
            return Ok(());
        }
        in_windows(content, |bytes| {
            for finding in Detector::built_in().scan(bytes).into_iter().chain(known_secrets.known.find(bytes)) {
                let fingerprint = known_secrets.key.fingerprint(finding.secret.expose());
                if known_secrets.marks.status_of(&fingerprint) == MarkStatus::Open && seen.insert(fingerprint.clone()) {
                    let place =
                        named(&if path.is_empty() { format!("the message of {}", short_id(id)) } else { path.into() });
                    leaks.push(SecretInRescue {
                        fingerprint,
                        rule: finding.rule.id,
                        title: finding.rule.title,
                        place,
                        finding,
                    });
                }
            }
        })
    })?;
    Ok(leaks)
}

/// Gives `visit` the content in overlapping pieces, each decoded as well if the content is UTF-16.
fn in_windows(content: &mut dyn Read, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
    let mut window = Vec::new();
    while content.take(WINDOW).read_to_end(&mut window)? > 0 {
        let is_utf16 = encoding::has_utf16_bom(&window);
        if is_utf16 {
            visit(encoding::decode(&window).as_bytes());
        }
        // Programs append to such a file without regard to its encoding.
        visit(&window);
        // The byte order mark stays for the next piece.
        let start = if is_utf16 { 2 } else { 0 };
        window.drain(start..window.len().saturating_sub(OVERLAP).max(start));
    }
    Ok(())
}
