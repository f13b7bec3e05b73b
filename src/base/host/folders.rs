//! The folders that each system gives to its user, and to all users.

use std::path::PathBuf;

use super::Host;
use super::system::Os;

/// Each with the variable that says where it really is.
const WINDOWS_FOLDERS: [(&str, &str); 3] =
    [("C:/ProgramData/", "ProgramData"), ("C:/Program Files/", "ProgramFiles"), ("C:/Windows/", "SystemRoot")];

impl Host {
    pub fn home(&self) -> Option<PathBuf> {
        self.path_var(self.home_variable())
    }

    /// Git Bash sets `HOME` too, but the clients do not go by it.
    pub fn home_variable(&self) -> &'static str {
        if self.os == Os::Windows { "USERPROFILE" } else { "HOME" }
    }

    pub fn temp_dir(&self) -> PathBuf {
        let names = ["TMPDIR", "TEMP", "TMP"].into_iter();
        if self.os != Os::Windows {
            return names.filter_map(|name| self.path_var(name)).next().unwrap_or_else(|| "/tmp".into());
        }
        // One that is left over from Git Bash, such as `/tmp`, names nothing here.
        let chosen = names.filter_map(|name| self.absolute_var(name)).next();
        chosen.or_else(|| Some(self.local_app_data()?.join("Temp"))).unwrap_or_else(|| r"C:\Windows\Temp".into())
    }

    /// Where programs keep what they remember between runs.
    pub fn state_home(&self) -> Option<PathBuf> {
        self.absolute_var("XDG_STATE_HOME").or_else(|| match self.os {
            Os::Linux => Some(self.home()?.join(".local/state")),
            Os::Mac => Some(self.home()?.join("Library/Application Support")),
            Os::Windows => self.local_app_data(),
        })
    }

    /// Where programs that run in a terminal keep their settings.
    pub fn config_home(&self) -> Option<PathBuf> {
        self.absolute_var("XDG_CONFIG_HOME").or_else(|| match self.os {
            Os::Linux | Os::Mac => Some(self.home()?.join(".config")),
            Os::Windows => self.absolute_var("APPDATA").or_else(|| Some(self.home()?.join("AppData").join("Roaming"))),
        })
    }

    /// A folder of settings for every user, if it exists here. One of Windows is written `C:/ProgramData/…`.
    ///
    /// `AFTERRUN_SYSTEM_ROOT` moves them all, for a mounted disk or a test.
    pub fn system_folder(&self, path: &str) -> Option<PathBuf> {
        let moved = |&(usual, name): &(&str, &str)| Some(self.absolute_var(name)?.join(path.strip_prefix(usual)?));
        let folder = match self.path_var("AFTERRUN_SYSTEM_ROOT") {
            Some(root) => root.join(path.trim_start_matches("C:").trim_start_matches('/')),
            None if path.starts_with("C:") != (self.os == Os::Windows) => return None,
            None => WINDOWS_FOLDERS.iter().find_map(moved).unwrap_or_else(|| path.into()),
        };
        Some(folder).filter(|folder| folder.exists())
    }

    /// Those of `paths` that [`Self::system_folder`] finds.
    pub fn system_folders(&self, paths: &[&str]) -> Vec<PathBuf> {
        paths.iter().filter_map(|path| self.system_folder(path)).collect()
    }

    fn local_app_data(&self) -> Option<PathBuf> {
        self.absolute_var("LOCALAPPDATA").or_else(|| Some(self.home()?.join("AppData").join("Local")))
    }

    /// A relative one would land in whichever repository we stand in.
    fn absolute_var(&self, name: &str) -> Option<PathBuf> {
        self.var(name).map(PathBuf::from).filter(|path| path.is_absolute())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_has_its_own_folders() {
        let root = tempfile::tempdir().unwrap();
        let root = root.path();
        let host = Host::isolated(root).with_var("XDG_STATE_HOME", "relative").with_var("USERPROFILE", root.join("me"));
        for (os, expected) in [
            (Os::Linux, ["home/.local/state", "home/.config"]),
            (Os::Mac, ["home/Library/Application Support", "home/.config"]),
            (Os::Windows, ["me/AppData/Local", "me/AppData/Roaming"]),
        ] {
            let host = host.clone().with_os(os);
            assert_eq!([host.state_home(), host.config_home()], expected.map(|folder| Some(root.join(folder))));
        }
        let host = host.with_os(Os::Windows).with_var("LocalAppData", root.join("local"));
        let host = ["TMPDIR", "TEMP", "TMP"].iter().fold(host, |host, name| host.with_var(name, "tmp"));
        assert_eq!((host.state_home(), host.temp_dir()), (Some(root.join("local")), root.join("local/Temp")));
    }

    #[test]
    fn a_system_folder_counts_only_on_its_own_system() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("Cursor");
        std::fs::create_dir(&folder).unwrap();
        let host = Host::isolated(root.path()).with_var("ProgramData", root.path());
        assert_eq!(host.clone().with_os(Os::Linux).system_folder("C:/ProgramData/Cursor"), None);
        assert_eq!(host.with_os(Os::Windows).system_folders(&["/", "C:/ProgramData/Cursor"]), [folder]);
    }
}
