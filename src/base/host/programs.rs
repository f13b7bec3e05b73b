//! Finding a program by its name.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::Host;
use super::system::{self, Os};

/// What Windows can start, in its default order. `PATHEXT` also lists scripts, which only a shell opens.
const STARTABLE: [&str; 4] = [".com", ".exe", ".bat", ".cmd"];

impl Host {
    /// Finds a program on PATH. Relative entries are skipped, since they would run the project's own files.
    pub fn which(&self, program: &str) -> Option<PathBuf> {
        self.search_path()
            .filter(|folder| folder.is_absolute())
            .find_map(|folder| self.program_at(&folder.join(program)))
    }

    /// What to start for a command that the user typed. As in PowerShell, the current folder is searched only if named.
    pub fn typed_program(&self, name: &OsStr) -> Option<PathBuf> {
        match self.os {
            // The system searches, and the program keeps the name that it was called by.
            Os::Linux | Os::Mac => Some(name.into()),
            Os::Windows if name.to_string_lossy().contains(['/', '\\']) => self.program_at(&self.cwd.join(name)),
            Os::Windows => {
                let folders = self.search_path().filter(|folder| !folder.as_os_str().is_empty());
                folders.map(|folder| self.cwd.join(folder).join(name)).find_map(|path| self.program_at(&path))
            }
        }
    }

    fn search_path(&self) -> impl Iterator<Item = PathBuf> {
        self.var("PATH").into_iter().flat_map(std::env::split_paths)
    }

    fn program_at(&self, path: &Path) -> Option<PathBuf> {
        if self.os != Os::Windows {
            let found = path.metadata().ok().filter(|found| found.is_file())?;
            return system::permissions(&found).is_none_or(|bits| bits & 0o111 != 0).then(|| path.to_owned());
        }
        // Beside npm.cmd lies a file `npm`, which is for Git Bash.
        let name = path.to_string_lossy().to_lowercase();
        let as_named = STARTABLE.iter().any(|extension| name.ends_with(extension)).then_some("");
        let listed = self.var("PATHEXT").map(|list| list.to_string_lossy().to_lowercase());
        let mut extensions: Vec<_> = listed.iter().flat_map(|list| list.split(';')).collect();
        extensions.retain(|extension| STARTABLE.contains(extension));
        // PowerShell sets it to `.CPL` alone if it was not set.
        if extensions.is_empty() {
            extensions.extend(STARTABLE);
        }
        let with = |extension: &str| PathBuf::from(OsString::from_iter([path.as_os_str(), extension.as_ref()]));
        as_named.into_iter().chain(extensions).map(with).find(|path| path.is_file())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_goes_by_pathext_and_never_by_the_current_folder() {
        let root = tempfile::tempdir().unwrap();
        let (root, bin) = (root.path(), root.path().join("bin"));
        std::fs::create_dir(&bin).unwrap();
        for name in ["bin/npm", "bin/npm.cmd", "bin/npm.js", "bin/a.b.exe", "bin/a.b.cmd", "git.exe", "gradlew.bat"] {
            std::fs::write(root.join(name), "").unwrap();
        }
        let path = std::env::join_paths([Path::new(""), &bin]).unwrap();
        let host = Host::isolated(root).with_os(Os::Windows).with_var("Path", path).with_var("PATHEXT", ".CPL");
        let found = ["npm", "npm.cmd", "a.b", "git"].map(|name| host.which(name));
        assert_eq!(found, [Some("npm.cmd"), Some("npm.cmd"), Some("a.b.exe"), None].map(|it| Some(bin.join(it?))));
        let typed = ["npm", "gradlew", "./gradlew"].map(|name| host.typed_program(name.as_ref()));
        assert_eq!(typed, [Some(bin.join("npm.cmd")), None, Some(root.join("gradlew.bat"))]);
        let host = host.with_var("PathExt", ".JS;.CMD;.EXE");
        assert_eq!([host.which("npm"), host.which("a.b")], ["npm.cmd", "a.b.cmd"].map(|it| Some(bin.join(it))));
    }
}
