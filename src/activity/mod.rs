//! What a session did, with no regard to what it said.

mod machine;

pub use machine::{Machine, RepositoryRef};
