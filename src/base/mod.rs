//! What every room may use: errors, the machine we run on, the state folder, and plain text.

pub mod disk;
pub mod error;
pub mod host;
pub mod key;
pub mod observed;
pub mod state;
pub mod text;
