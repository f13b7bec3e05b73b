//! `afterrun exposure`.

mod fix;
mod installed;
mod moved;
mod reading;
mod sarif;
mod stores;

use std::path::PathBuf;

use crate::support::{Sandbox, Transcript, set_mode};

/// A history with one secret, in a home that nobody else can enter.
fn history(sandbox: &Sandbox) -> PathBuf {
    set_mode(sandbox.path(""), 0o700);
    let token = format!("dop_v1_{}", "3f9c1b7e5a2d8046".repeat(4));
    Transcript::new(sandbox.path("app")).shell("env", &format!("KEY={token}"), 0).save(sandbox)
}
