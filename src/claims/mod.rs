//! Finding what an agent claimed, and judging it.

mod claim;
mod extract;
mod gist;
mod judge;
mod pipeline;
mod report;
mod verdict;

pub use claim::{Claim, Committed, Kind, Scope, Subject};
pub use pipeline::{JudgedClaim, LastMessage, are_in};
pub use report::ClaimsReport;
pub use verdict::{Evidence, Judgement, Store, Verdict};
