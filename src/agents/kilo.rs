//! Kilo Code's editor extension.

use super::layout::Layout;
use super::{Agent, task_extension};

pub static AGENT: Agent = Agent::new("kilo", "Kilo Code", |host| task_extension::stores(host, &ROOT));

static ROOT: Layout = task_extension::layout("kilocode.kilo-code");
