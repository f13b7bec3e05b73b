//! Facts about this machine. Probes only read: none runs a program other than those on PATH.

pub mod github;
pub mod identity;
mod lineage;
pub mod packages;
pub mod platform;
pub mod tools;

pub use lineage::lineage;
