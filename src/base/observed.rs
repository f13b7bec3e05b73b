//! The result of looking at the machine, which may be "cannot tell".

/// The reason why a probe could not tell, in words for the user. It never means "absent".
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unknown(pub String);

/// The answer of a probe, or why it could not tell.
pub type Observed<T> = Result<T, Unknown>;
