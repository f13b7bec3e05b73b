//! Roo Code, an editor extension.

use super::layout::Layout;
use super::{Agent, task_extension};

pub static AGENT: Agent = Agent::new("roo", "Roo Code", |host| task_extension::stores(host, &ROOT));

static ROOT: Layout = task_extension::layout("rooveterinaryinc.roo-cline");
