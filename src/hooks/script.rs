//! The script that calls the hooks in a client that runs no commands itself. The whole file is ours.

use std::path::Path;

use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::formats::edit::SettingsDraft;

const MARK: &str = "// afterrun plugin, version ";
/// How the line begins that names the program, in a JSON string.
const PROGRAM: &str = "const PROGRAM = ";

/// The script, calling `program`.
pub fn text(template: &str, program: &str) -> String {
    let line = |program: &str| format!("{PROGRAM}{};", Value::from(program));
    template.replacen(&line("afterrun"), &line(program), 1)
}

/// The program that a script of ours calls.
pub fn program_in(text: &str) -> Option<String> {
    let value = text.strip_prefix(MARK)?.lines().find_map(|line| line.strip_prefix(PROGRAM))?;
    serde_json::from_str(value.strip_suffix(';')?).ok()
}

/// Whether `present` is only the start of the script, as a full disk may leave it.
pub fn is_cut_off(present: &str, template: &str, program: &str) -> bool {
    let (present, whole) = (present.replace("\r\n", "\n"), text(template, program));
    whole.trim_end().strip_prefix(present.trim_end()).is_some_and(|rest| !rest.is_empty())
}

/// Makes the draft of `file` into `wanted`, or with `None` removes our script. Returns whether that is a change.
pub fn change(draft: &mut SettingsDraft, file: &Path, wanted: Option<String>) -> Result<bool> {
    let present = draft.text().map(|text| text.replace("\r\n", "\n"));
    if present.as_ref().is_some_and(|text| !text.starts_with(MARK)) {
        let refusal = Error::new(format!("{} is not afterrun's", file.display()), "it was left alone; rename it");
        return if wanted.is_some() { Err(refusal) } else { Ok(false) };
    }
    let differs = present != wanted.as_ref().map(|text| text.replace("\r\n", "\n"));
    if differs {
        draft.set_text(wanted);
    }
    Ok(differs)
}
