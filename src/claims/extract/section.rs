//! What a heading or a lead-in line says about the items under it.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SectionKind {
    Plain,
    /// Plans, instructions, examples and the state before the work: nothing here is claimed.
    Unreal,
    /// "Files created".
    Written,
    /// "Removed".
    Deleted,
    /// "Installed packages".
    Installed,
    /// "All checks passed".
    Passed,
    /// A line of a code block under `Passed`.
    Commands,
}

impl SectionKind {
    /// Everything inside a plan is a plan.
    pub fn inside(self, outer: Self) -> Self {
        if outer == Self::Unreal { outer } else { self }
    }
}
