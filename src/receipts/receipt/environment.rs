//! The variables: every name, and no value but those known to be harmless.

use std::collections::BTreeMap;

use super::ReceiptTaker;
use super::format::VariableValue;
use crate::detect::Redactor;

#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "TZ", "LANG", "LANGUAGE", "CI", "NODE_ENV", "RAILS_ENV", "RACK_ENV", "MIX_ENV", "APP_ENV", "FLASK_ENV", "GOOS",
    "GOARCH", "CGO_ENABLED", "PYTHONHASHSEED", "PYTHONUTF8", "PYTHONOPTIMIZE", "RUST_BACKTRACE", "RUSTUP_TOOLCHAIN",
    "SOURCE_DATE_EPOCH", "NO_COLOR", "FORCE_COLOR", "TERM", "GITHUB_ACTIONS", "LC_ALL", "LC_COLLATE", "LC_CTYPE",
    "LC_MESSAGES", "LC_MONETARY", "LC_NUMERIC", "LC_TIME",
];
const MAX_PLAIN_LENGTH: usize = 40;

pub(super) fn read(taker: &ReceiptTaker) -> BTreeMap<String, VariableValue> {
    let redactor = Redactor::default();
    let describe = |(name, value): (&std::ffi::OsStr, &std::ffi::OsStr)| {
        let name = name.to_string_lossy().into_owned();
        let value = match value.to_str() {
            Some(text)
                if HARMLESS.contains(&&*name) && text.len() <= MAX_PLAIN_LENGTH && redactor.redact(text) == text =>
            {
                VariableValue::Plain(taker.places.shown(text))
            }
            Some(text) => VariableValue::Digest(taker.digest(&name, taker.places.neutral(text).as_bytes())),
            None => VariableValue::Digest(taker.digest(&name, value.as_encoded_bytes())),
        };
        (name, value)
    };
    taker.host.vars().map(describe).collect()
}
