//! The ids that git would give to files, with no content filter run.

use std::path::{Path, PathBuf};

use sha2::Digest;

use super::Repository;
use super::command::{GitFailure, quoted};
use super::lfs::{self, LfsPointer};
use crate::base::text::hex;

/// For each file, relative to the root, its id or why that cannot be told.
pub(super) fn of_files(repository: &Repository, files: &[PathBuf]) -> Result<Vec<Result<String, String>>, GitFailure> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let filters = filters(repository, files.iter().map(PathBuf::as_path))?;
    let is_configured = |filter: &str| is_configured(repository, filter);
    let plain = files.iter().zip(&filters).filter(|(_, filter)| !is_configured(filter));
    let hash_object = repository.git(["hash-object", "--stdin-paths"]);
    let mut ids = hash_object.input_lines(plain.map(|(path, _)| quoted(path))).lines()?.into_iter();
    let id = |(path, filter): (&PathBuf, &String)| match filter.as_str() {
        _ if !is_configured(filter) => ids.next().ok_or_else(|| "git gave no id".to_owned()),
        "lfs" => of_lfs_file(repository, &repository.root().join(path)).map_err(|error| error.kind().to_string()),
        _ => Err("only its content filter could tell, and filters are not run".to_owned()),
    };
    Ok(files.iter().zip(&filters).map(id).collect())
}

impl Repository {
    /// Those of `paths` that git would store through a program other than LFS, which may encrypt them.
    pub fn behind_filter<'a>(
        &self,
        paths: impl Iterator<Item = &'a PathBuf> + Clone,
    ) -> Result<Vec<PathBuf>, GitFailure> {
        let filters = filters(self, paths.clone().map(PathBuf::as_path))?;
        let is_hidden = |filter: &String| filter != "lfs" && is_configured(self, filter);
        Ok(paths.zip(&filters).filter(|(_, filter)| is_hidden(filter)).map(|(path, _)| path.clone()).collect())
    }
}

/// The `filter` attribute of each path.
pub(super) fn filters<'a>(
    repository: &Repository,
    paths: impl Iterator<Item = &'a Path>,
) -> Result<Vec<String>, GitFailure> {
    let lines = repository.git(["check-attr", "--stdin", "filter"]).input_lines(paths.map(quoted)).lines()?;
    Ok(lines.iter().map(|line| line.rsplit(": ").next().unwrap_or_default().to_owned()).collect())
}

/// Whether git would run a program to store a file with this `filter` attribute.
pub(super) fn is_configured(repository: &Repository, filter: &str) -> bool {
    filter != "unspecified"
        && ["clean", "process"].iter().any(|step| repository.config().get(&format!("filter.{filter}.{step}")).is_some())
}

pub(super) fn of_link(repository: &Repository, link: &Path) -> Result<String, String> {
    let target = link.read_link().map_err(|error| error.kind().to_string())?;
    Ok(of_bytes(repository, &super::path_bytes(&target)))
}

fn of_lfs_file(repository: &Repository, file: &Path) -> std::io::Result<String> {
    if file.metadata()?.len() <= lfs::POINTER_LIMIT {
        let bytes = std::fs::read(file)?;
        // LFS stores an empty file, and one that is a pointer already, as it is.
        if bytes.is_empty() || LfsPointer::parse(&bytes).is_some() {
            return Ok(of_bytes(repository, &bytes));
        }
    }
    Ok(of_bytes(repository, LfsPointer::of_file(file)?.text().as_bytes()))
}

fn of_bytes(repository: &Repository, content: &[u8]) -> String {
    let object = [format!("blob {}\0", content.len()).as_bytes(), content].concat();
    if repository.is_sha256() { hex(&sha2::Sha256::digest(object)) } else { hex(&sha1::Sha1::digest(object)) }
}
