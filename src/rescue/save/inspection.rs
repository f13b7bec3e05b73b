//! Searches all that a rescue would publish for secrets: files, old versions, and the messages of commits and tags.

use std::collections::HashSet;
use std::io::Read;

use super::commit::Rescue;
use super::contents::Leak;
use crate::dotenv;
use crate::error::Result;
use crate::git::{Failure, each_object};
use crate::host::Host;
use crate::key::Key;
use crate::leaks::{Marks, Needles, Status};
use crate::scan::SHORTEST_SOUGHT;
use crate::secrets::{Copies, Detector};
use crate::state;
use crate::text::short_id;

const WINDOW: u64 = 8 << 20;
/// Room for the longest value, a private key, to lie across two windows.
const OVERLAP: usize = 64 << 10;

/// What to look for beyond the rules, and what the user has dismissed.
pub struct Watchlist {
    known: Copies,
    key: Key,
    marks: Marks,
}

impl Watchlist {
    pub fn new(host: &Host) -> Result<Self> {
        let mut needles = Needles::default();
        needles.add_projects([host.cwd()]);
        let mut known = Copies::new(SHORTEST_SOUGHT);
        needles.findings.iter().for_each(|needle| known.add(needle.rule, &needle.secret));
        Ok(Self { known, key: Key::of(host)?, marks: state::load(host)? })
    }
}

/// Each secret once, with the first place that holds it.
pub fn search(rescue: &Rescue, watchlist: &Watchlist, named: &dyn Fn(&str) -> String) -> Result<Vec<Leak>, Failure> {
    let objects = rescue.objects()?;
    let (mut leaks, mut seen) = (Vec::new(), HashSet::new());
    let ids = objects.iter().map(|(id, _)| id.as_str());
    each_object(rescue.scratch.git(["cat-file"]), ids, rescue.scratch.folder(), &mut |position, kind, content| {
        let Some((id, path)) = objects.get(position) else { return Ok(()) };
        let mut window = Vec::new();
        while kind != "tree" && content.take(WINDOW).read_to_end(&mut window)? > 0 {
            let is_utf16 = window.starts_with(b"\xff\xfe") || window.starts_with(b"\xfe\xff");
            let decoded = is_utf16.then(|| dotenv::decode(&window).into_owned());
            let bytes = decoded.as_ref().map_or(window.as_slice(), String::as_bytes);
            for finding in Detector::built_in().scan(bytes).into_iter().chain(watchlist.known.find(bytes)) {
                let fingerprint = watchlist.key.fingerprint(finding.secret.expose());
                if watchlist.marks.status_of(&fingerprint) == Status::Open && seen.insert(fingerprint.clone()) {
                    let place =
                        named(&if path.is_empty() { format!("the message of {}", short_id(id)) } else { path.into() });
                    leaks.push(Leak { fingerprint, rule: finding.rule.id, title: finding.rule.title, place, finding });
                }
            }
            window.drain(..window.len().saturating_sub(OVERLAP));
        }
        Ok(())
    })?;
    Ok(leaks)
}
