//! Whether a hook takes a snapshot, and how the user is told of them.

use std::path::Path;

use super::{HookCall, Installation};
use crate::base::text::size;
use crate::rewind::{self, shelf};

/// A fault is recorded, and stops nothing.
pub fn take(call: &mut HookCall, is_prompt: bool) {
    if !call.settings.hooks.skips_snapshots && is_agreed(call) {
        let outcome = rewind::take_snapshot(call.host, call.agent, &call.notice.session, is_prompt, call.redactor);
        call.faults.extend(outcome.err().map(|error| format!("no snapshot was taken: {}", error.cause)));
    }
    shelf::prune(call.host);
}

/// A project's entries may be a colleague's, so it is the user's own record that counts.
fn is_agreed(HookCall { host, protocol, .. }: &HookCall) -> bool {
    let agreed = Installation::files_with_snapshots(host);
    let in_project = |folder: &Path| folder.join(protocol.project_file);
    protocol.user_path(host).into_iter().chain(host.cwd().ancestors().map(in_project)).any(|it| agreed.contains(&it))
}

/// What the plan says of them, a line each.
pub fn description(folder: &str) -> [String; 3] {
    [
        "at each start and prompt, unpushed commits, stashes and uncommitted files are copied, for `afterrun restore`"
            .to_owned(),
        format!("kept in {folder} for {} days, up to {}", shelf::MAX_DAYS, size(shelf::MAX_BYTES).replace(".0", "")),
        "ignored files and files that are secret by name stay out; `snapshots = false` in [hooks] switches it off"
            .to_owned(),
    ]
}
