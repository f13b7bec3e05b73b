//! Finding what an agent claimed, and judging it.

mod claim;
mod extract;
mod gist;
mod judge;
mod pipeline;
mod report;
mod verdict;

pub use claim::{Claim, ClaimKind, Committed, Subject, TestScope};
pub use pipeline::{JudgedClaim, LastMessage, are_in};
pub use report::ClaimsReport;
pub use verdict::{Evidence, EvidenceSource, Judgement, Verdict};
