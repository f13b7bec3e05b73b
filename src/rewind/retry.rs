//! The prompt, and the command that gives it to the same client in the new folder.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::beside;
use super::outcome::RewoundState;
use crate::agents::{self, session::Session};
use crate::base::host::real_path;
use crate::base::quote::Shell;
use crate::base::suggest;
use crate::base::text::shell_quote;
use crate::detect::Redactor;

/// The way to try a turn again.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Retry {
    pub prompt: String,
    /// A secret in the prompt is masked, in the command too.
    pub is_masked: bool,
    /// The prompt has the path of the project itself, so a second try may work there and not in the new folder.
    pub names_original: bool,
    /// For the user's shell.
    pub command: Option<String>,
}

impl Retry {
    pub fn new(session: &Session, prompt: &str, state: &RewoundState, folder: &Path, redactor: &Redactor) -> Self {
        // Masked before it is quoted, which could hide a secret from the redactor.
        let masked = redactor.redact(prompt).into_owned();
        let command = agents::launch_command(session.agent).and_then(|launch| {
            let shell = suggest::shell();
            let start = shell.in_folder(&shell.path(&place(session, state, folder).to_string_lossy()), launch);
            let argument = as_argument(&masked);
            let typed = format!("{start} {}", shell_quote(&argument));
            // cmd has no way to write a line break.
            let is_whole = shell != Shell::Cmd || !argument.contains('\n');
            if is_whole && beside::can_be_typed(&typed, &argument, redactor) {
                return Some(typed);
            }
            let file = beside::keep("prompt.txt", &argument, folder)?;
            Some(format!("{start} {}", shell.text_of(&file.to_string_lossy())?))
        });
        let names_original = prompt
            .split(&state.original)
            .skip(1)
            .any(|rest| !rest.starts_with(|next: char| next.is_alphanumeric() || matches!(next, '-' | '_')));
        Self { is_masked: masked != prompt, names_original, prompt: masked, command }
    }
}

/// The folder in the new one that stands for the one in which the session began.
fn place(session: &Session, state: &RewoundState, folder: &Path) -> PathBuf {
    let began_in = session.cwd.as_deref().map(real_path).unwrap_or_default();
    let inside = began_in.strip_prefix(real_path(state.original.as_ref())).map(|inside| folder.join(inside));
    inside.ok().filter(|it| it.is_dir()).unwrap_or_else(|| folder.to_owned()).components().collect()
}

/// A space keeps the client from taking the prompt for an option, a file to attach, or a command of its own such as `logout`.
fn as_argument(prompt: &str) -> String {
    let is_mistakable =
        prompt.starts_with(['-', '@']) || prompt.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    if is_mistakable { format!(" {prompt}") } else { prompt.to_owned() }
}
