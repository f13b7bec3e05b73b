//! Which packages are installed, read from what package managers leave on disk.

mod discover;
mod formats;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

pub use discover::{find_program, of_machine, of_project};

use crate::base::disk;
use crate::base::observed::Observed;

/// A family of package managers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ecosystem {
    Python,
    Node,
    Rust,
    Go,
    Ruby,
    Php,
    /// Packages of the operating system, and programs installed for every project.
    System,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Package {
    pub name: String,
    pub version: Option<String>,
}

type PackageReader = fn(&Path) -> Observed<Vec<Package>>;

/// One place that holds packages, such as a virtualenv. It is read on first use.
pub struct Environment {
    pub ecosystem: Ecosystem,
    pub path: PathBuf,
    read: PackageReader,
    packages: OnceCell<Observed<Vec<Package>>>,
}

impl Environment {
    fn new(ecosystem: Ecosystem, path: PathBuf, read: PackageReader) -> Self {
        Self { ecosystem, path, read, packages: OnceCell::new() }
    }

    pub fn packages(&self) -> Observed<&[Package]> {
        self.packages.get_or_init(|| (self.read)(&self.path)).as_deref().map_err(Clone::clone)
    }

    /// Every installed version of a package.
    pub fn find(&self, name: &str) -> Observed<Vec<&Package>> {
        let wanted = normalise(name);
        Ok(self.packages()?.iter().filter(|package| self.ecosystem.is_called(&package.name, &wanted)).collect())
    }

    /// False also when the environment cannot be read.
    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_ok_and(|found| !found.is_empty())
    }

    /// When a package was last added or removed.
    pub fn changed_at(&self) -> Option<jiff::Timestamp> {
        let sites =
            if self.ecosystem == Ecosystem::Python { formats::site_folders(&self.path).ok()? } else { Vec::new() };
        sites.iter().filter(|site| site.exists()).chain([&self.path]).filter_map(|path| disk::changed_at(path)).max()
    }

    /// The packages that the manifest beside this environment asks for.
    pub fn declared(&self) -> Vec<String> {
        match (self.ecosystem, self.path.parent()) {
            (Ecosystem::Node, Some(folder)) => formats::node_dependencies(folder),
            (Ecosystem::Python, Some(folder)) => formats::python_dependencies(folder),
            _ => Vec::new(),
        }
    }
}

impl Ecosystem {
    /// Whether people call the package `full_name` by the normalised name `wanted`.
    pub fn is_called(self, full_name: &str, wanted: &str) -> bool {
        let name = normalise(full_name);
        let is_version = |part: &str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
        let goes_by_last_part = matches!(self, Self::Go | Self::Php);
        name == wanted || goes_by_last_part && name.rsplit('/').find(|part| !is_version(part)) == Some(wanted)
    }
}

/// One spelling for `Flask_Login`, `flask.login` and `flask-login[extra]>=1`.
pub fn normalise(requirement: &str) -> String {
    bare_name(requirement).to_lowercase().replace(['_', '.'], "-")
}

/// A requirement without its version and extras. The `@` that opens a scope stays.
fn bare_name(requirement: &str) -> &str {
    let end = requirement.char_indices().skip(1).find(|(_, c)| "@=<>~![;:( ".contains(*c));
    end.map_or(requirement, |(end, _)| &requirement[..end])
}
