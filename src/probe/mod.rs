//! Facts about this machine. Probes only read: none runs a program other than those on PATH.

pub mod disk;
pub mod github;
pub mod identity;
mod lineage;
pub mod packages;
pub mod platform;
pub mod tools;

pub use lineage::lineage;

/// Why a probe could not tell, in words for the user. It never means "absent".
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unknown(pub String);

pub type Observed<T> = Result<T, Unknown>;

impl From<crate::git::Failure> for Unknown {
    fn from(failure: crate::git::Failure) -> Self {
        Self(format!("git failed: {failure}"))
    }
}
