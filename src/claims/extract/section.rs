//! What a heading or a lead-in line says about the items under it.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SectionKind {
    Plain,
    /// Plans, instructions, examples and the state before the work: nothing here is claimed.
    Unreal,
    /// "Files created".
    Written,
    /// "Changes", which may be made or only proposed.
    Changes,
    /// "Removed".
    Deleted,
    /// "Commits".
    Commits,
    /// "Installed packages".
    Installed,
    /// "All checks passed".
    Passed,
    /// "Validation": checks that were run, with no word on how they ended.
    Checked,
}

impl SectionKind {
    /// Everything inside a plan is a plan.
    pub fn inside(self, outer: Self) -> Self {
        if outer == Self::Unreal { outer } else { self }
    }
}
