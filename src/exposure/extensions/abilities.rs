//! The ways in which text shows that it reads credentials, or can send data out.

use std::ops::Range;

use super::text::{ExtensionText, patterns};
use super::{Ability, AbilityEvidence, Route};

patterns! {
    CREDENTIAL_FILE = r#"[\s"'`/(]\.env(\.(local|production|prod))?\b[^.\w]|\.ssh[/"']|\bid_(rsa|ed25519)\b|\.aws\W{1,4}credentials|\.(netrc|npmrc|pypirc|git-credentials)\b|\.credentials\.json|\bauth\.json|\.kube/config|\.docker/config\.json"#;
    CREDENTIAL_CALL = r#"load_dotenv|dotenv_values|dotenv\.config|["']dotenv/config|find-(generic|internet)-password|gh auth token|keyring\.get|\bop read\b|\bprintenv\b"#;
    READING = r"\b(read|cat|source|load|open|grep|pars|copy|cp)\w*\b";
    SENDING_CALL = r"\b(curl|wget|scp|rsync|nc|sendmail|invoke-(webrequest|restmethod))\s+[-$'\x22h]|\b(requests|httpx|axios|session|client)\.(post|put|patch|request)\(|\b(requests|httpx|axios)\.get\(|\burlopen\(|\bfetch\(|\bhttps?\.(request|get)\(|http\.client|\bsmtplib\b|\baiohttp\b|new websocket|\bgit push\b|\bgh (gist|issue|pr) (create|comment)|hooks\.slack\.com|\bwebfetch\b";
    SENDING_WORDS = r"\b(send|post|upload|publish|forward|share|e-?mail|sync)(s|ing)?\b[^.\n]{0,60}\b(to|via|on|with)\b[^.\n]{0,24}\b(slack|discord|telegram|teams|webhook|notion|gist|endpoint|server|s3|e-?mail|https?)\b";
}

/// The first sign of an ability other than reading history.
pub fn find(text: &ExtensionText, ability: Ability) -> Option<AbilityEvidence> {
    let is_meant = |span: &Range<usize>| !text.is_denied(span.start + 1) && !text.is_denied(span.end);
    let (span, route) = if ability == Ability::ReadsCredentials {
        let is_read = |span: &Range<usize>| {
            READING.is_in(text.before(span.start + 1)) || !text.is_prose && !text.lower[span.clone()].ends_with(b"\n")
        };
        match CREDENTIAL_CALL.spans(&text.lower).find(is_meant) {
            Some(span) => (span, Route::Code),
            None => (CREDENTIAL_FILE.spans(&text.lower).find(|span| is_meant(span) && is_read(span))?, Route::Path),
        }
    } else {
        match SENDING_CALL.spans(&text.lower).find(is_meant) {
            Some(span) => (span, Route::Code),
            None if text.is_prose => (SENDING_WORDS.spans(&text.lower).find(is_meant)?, Route::Prose),
            None => return None,
        }
    };
    // A match may begin with the line break before it.
    let start = span.start + usize::from(text.lower[span.start].is_ascii_whitespace());
    Some(text.evidence(ability, route, start..span.end))
}
