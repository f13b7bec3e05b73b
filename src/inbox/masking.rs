//! Secrets that stand bare in one session, and that only something outside it marks as secrets.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use super::verdict::ReadSession;
use crate::base::host::Host;
use crate::base::key::Key;
use crate::detect::{self, Redactor};
use crate::secrets::Needles;

/// Learns the `.env` files of `folders`: one project's password may have been typed into another's session.
pub fn learn_projects(folders: &BTreeSet<PathBuf>, redactor: &mut Redactor) {
    let mut needles = Needles::default();
    needles.add_projects(folders.iter().map(PathBuf::as_path).filter(|folder| folder.is_absolute()));
    for needle in &needles.findings {
        redactor.learn_secret(needle.rule, &needle.secret);
    }
}

/// Learns the words in titles and reasons that are secrets in other sessions. Of those, only fingerprints are at hand.
pub fn learn_shared_secrets(host: &Host, sessions: &[ReadSession], redactor: &mut Redactor) {
    let readings = || sessions.iter().map(|session| session.reading);
    let held: HashSet<_> = readings().flat_map(|it| &it.secrets).map(|secret| secret.fingerprint.as_str()).collect();
    if held.is_empty() {
        return;
    }
    let Ok(key) = Key::of(host) else { return };
    let reasons = readings().flat_map(|it| &it.matters).map(|matter| &matter.reason.summary);
    let words = readings().flat_map(|it| &it.title).chain(reasons).flat_map(|text| text.split_whitespace());
    let words: HashSet<_> = words.flat_map(|word| [word, word.trim_matches(is_sentence_mark)]).collect();
    for word in words.into_iter().filter(|word| held.contains(key.fingerprint(word.as_bytes()).as_str())) {
        for finding in detect::secrets_of_declared(word) {
            redactor.learn_secret(finding.rule, &finding.secret);
        }
    }
}

fn is_sentence_mark(character: char) -> bool {
    "\"'`()<>.,:;?!…".contains(character)
}
