//! Takes the paths and user names of a machine out of text that will be posted.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::base::path::windows;

/// User names that tell nothing of a person, and that commands use as plain words.
#[rustfmt::skip]
const COMMON_NAMES: &[&str] = &[
    "admin", "agent", "app", "build", "ci", "code", "dev", "git", "home", "me", "node", "root", "runner", "test", "ubuntu",
    "user", "work",
];

/// A home folder, by the conventions of Linux, macOS and Windows, with its user's name.
static HOME: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^(?:[A-Za-z]:|/var|/mnt/[a-z]|/[a-z])?[/\\](?:home|Users)[/\\]([^/\\]+)").ok());

/// What stands before an absolute path, and the path. A URL, a closing tag and the rest of a relative path are none.
static ABSOLUTE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let before = r#"(?m)(^[-+]?|[^\w.…~/\\*)}\]<-]<?|\s-[A-Za-z]|file://|\\[nt])"#;
    let name = r#"[^\s/\\'"`:;,|&<>()\[\]{}*]+"#;
    Regex::new(&format!(r"{before}((?:~?/|(?:~|[A-Za-z]:)[/\\]+|\\\\){name}(?:[/\\]+{name})*)")).ok()
});

/// The folders and user names that a comment must not give away.
#[derive(Debug, Clone, Default)]
pub struct LocalPaths {
    /// Each with what stands for it, the longest first.
    folders: Vec<(String, &'static str)>,
    users: Vec<String>,
}

impl LocalPaths {
    /// Paths in a project are given from its top. It may lie on another machine.
    pub fn add_project(&mut self, folder: &Path) {
        let folder = folder.to_string_lossy();
        self.add_folder(&folder, ".");
        if let Some(found) = HOME.as_ref().and_then(|home| home.captures(&folder)) {
            self.add_folder(&found[0], "~");
            self.add_user(&found[1]);
        }
    }

    pub fn add_home(&mut self, folder: &Path) {
        self.add_folder(&folder.to_string_lossy(), "~");
        self.add_user(&folder.file_name().unwrap_or_default().to_string_lossy());
    }

    pub fn add_user(&mut self, name: &str) {
        if name.len() > 1 && !COMMON_NAMES.contains(&name.to_lowercase().as_str()) {
            self.users.push(name.to_owned());
        }
    }

    fn add_folder(&mut self, folder: &str, sign: &'static str) {
        let folder = folder.trim_end_matches(['/', '\\']);
        if folder.contains(['/', '\\']) {
            // A Windows path is also written with slashes, and with its backslashes escaped.
            let native = if windows::is_absolute(folder) { folder.replace('/', r"\") } else { folder.to_owned() };
            let spellings = [native.replace('\\', "/"), native.replace('\\', r"\\"), native];
            self.folders.extend(spellings.map(|spelling| (spelling, sign)));
            self.folders.sort_by_key(|(folder, _)| Reverse(folder.len()));
        }
    }

    /// Of a path outside the projects, only the last name stays.
    pub fn hide(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (folder, sign) in &self.folders {
            text = without_folder(&text, folder, sign);
        }
        if let Some(absolute) = ABSOLUTE.as_ref() {
            text = absolute.replace_all(&text, shortened).into_owned();
        }
        for user in &self.users {
            text = without_user(&text, user);
        }
        text
    }
}

fn without_folder(text: &str, folder: &str, sign: &str) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
    let (mut result, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices(folder) {
        let (before, after) = (&text[..start], &text[start + folder.len()..]);
        // `/app` is no folder of its own in `src/app` or in `/app-2`.
        let goes_on = after.trim_start_matches('.').starts_with(is_in_name);
        if start < done || goes_on || before.ends_with(|c: char| c.is_alphanumeric() || "._".contains(c)) {
            continue;
        }
        result.push_str(&text[done..start]);
        done = start + folder.len();
        match after.strip_prefix(['/', '\\']) {
            Some(inside) if sign == "." && inside.starts_with(|c: char| c.is_alphanumeric() || "._".contains(c)) => {
                done += 1;
            }
            _ => result.push_str(sign),
        }
    }
    result + &text[done..]
}

fn shortened(found: &Captures) -> String {
    let (before, path) = (&found[1], &found[2]);
    let names: Vec<_> = path.split(['/', '\\']).filter(|name| !name.is_empty()).collect();
    match names[..] {
        ["dev", _] | ["~", _] => found[0].to_owned(),
        [_] if before.ends_with('<') => found[0].to_owned(),
        [.., "home" | "Users", _] | [] => format!("{before}~"),
        [.., last] => format!("{before}…/{last}"),
    }
}

fn without_user(text: &str, user: &str) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices(user) {
        let end = start + user.len();
        if !text[..start].ends_with(char::is_alphanumeric) && !text[end..].starts_with(char::is_alphanumeric) {
            result = result + &text[done..start] + "USER";
            done = end;
        }
    }
    result + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_names_the_machine_is_taken_out() {
        let mut local = LocalPaths::default();
        for project in ["/home/kim/code/shop", r"C:\Users\Jo Doe\shop", "/app"] {
            local.add_project(project.as_ref());
        }
        local.add_home("/srv/people/dev".as_ref());
        let cases = [
            ("cd /home/kim/code/shop && cat /home/kim/code/shop/src/a.py", "cd . && cat src/a.py"),
            ("cp /home/kim/code/shop-2/a.py ~/.bashrc ~/clients/acme/b", "cp …/a.py ~/.bashrc …/b"),
            ("PATH=/opt/x/bin:/usr/bin cc -I/usr/include </etc/hosts", "PATH=…/bin:…/bin cc -I…/include <…/hosts"),
            ("File \"/usr/lib/python3/unittest/case.py\", line 5", "File \"…/case.py\", line 5"),
            ("-/var/tmp/a\n+/home/lee", "-…/a\n+~"),
            (r"type C:\Users\Jo Doe\shop\a.cs D:\keys\b C:/Users/Jo Doe/c/d", r"type a.cs …/b …/d"),
            ("at file:///opt/x/a.js:3", "at file://…/a.js:3"),
            ("/tmp/pytest-of-kim: kim@box, kimchi", "…/pytest-of-USER: USER@box, kimchi"),
            ("ls /srv/people/dev /app/x", "ls ~ x"),
        ];
        for (text, hidden) in cases {
            assert_eq!(local.hide(text), hidden);
        }
        for kept in
            ["npm run dev 2>/dev/null", "src/app/a.ts ../b/c **/d $(pwd)/e", "https://x.test/a/b </p> a / b // c"]
        {
            assert_eq!(local.hide(kept), kept);
        }
    }
}
