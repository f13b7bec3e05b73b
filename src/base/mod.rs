//! What every room may use: errors, the machine we run on, the state folder, files, paths and text.

pub mod disk;
pub mod encoding;
pub mod error;
pub mod fleet_key;
pub mod fs;
pub mod host;
pub mod http;
pub mod key;
pub mod observed;
pub mod parallel;
pub mod path;
pub mod quote;
pub mod state;
pub mod suggest;
pub mod temporary;
pub mod text;
