//! Reading the files that histories are kept in, whatever state they are in. Knows no vendor's records.

pub mod document;
pub mod dotenv;
pub mod edit;
pub mod file;
pub mod head;
mod json;
pub mod jsonl;
pub mod protobuf;
pub mod sqlite;

pub use json::{Json, Parsed, unescape};
