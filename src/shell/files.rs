//! The files that common programs write and read, as far as their arguments show.

use std::path::{Path, PathBuf};

use super::{Call, after_options, operands, windows};
use crate::base::path;

const PATCH_HEADERS: &[&str] = &["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ", "+++ "];
const GREP_VALUED: &[&str] = &[
    "-A",
    "-B",
    "-C",
    "-e",
    "-f",
    "-g",
    "-m",
    "-t",
    "--exclude",
    "--exclude-dir",
    "--glob",
    "--include",
    "--regexp",
    "--type",
];

impl Call {
    /// Whether it removes the files that it names.
    pub fn removes(&self) -> bool {
        matches!(self.program(), "rm" | "unlink" | "shred" | "trash")
    }

    /// Files that it changes, removes or creates, resolved against its folder.
    pub fn files_written(&self) -> Vec<PathBuf> {
        self.words_written().iter().filter_map(|word| self.resolve(word)).collect()
    }

    /// Files whose content it prints or searches, resolved against its folder.
    pub fn files_read(&self) -> Vec<PathBuf> {
        self.words_read().iter().filter_map(|word| self.resolve(word)).collect()
    }

    /// What [`Self::files_written`] lists, as written, and the names that depend on an expansion too.
    pub fn words_written(&self) -> Vec<String> {
        let args = self.args();
        let mut words = match self.program() {
            _ if self.removes() => owned(operands(args, &[])),
            "tee" | "sponge" => owned(operands(args, &[])),
            "touch" | "truncate" => owned(operands(args, &["-d", "-r", "-s", "-t"])),
            "cp" | "ln" | "install" => destinations(args),
            "rsync" => destinations(args).into_iter().filter(|word| !is_on_another_host(word)).collect(),
            // With `-c` it makes an archive.
            "ditto" if !args.iter().any(|arg| arg.starts_with("-c")) => destinations(args),
            "xcopy" | "robocopy" => owned(operands(args, &[]).into_iter().filter(|it| !windows::is_switch(it)).nth(1)),
            "mv" => moved(args),
            "dd" => owned(args.iter().filter_map(|arg| arg.strip_prefix("of="))),
            "curl" => owned(values_of(args, &["-o", "--output"])),
            "wget" => owned(values_of(args, &["-O", "--output-document"])),
            "sed" | "gsed" | "perl" | "ruby" if self.edits_in_place() => owned(after_script(args, &["-e", "-f"])),
            "patch" | "apply_patch" | "applypatch" => self.patched(),
            "git" => match after_options(args, &["-c"]) {
                [verb, rest @ ..] if verb == "rm" && !has(rest, "--cached") => owned(operands(rest, &[])),
                [verb, rest @ ..] if verb == "mv" => moved(rest),
                [verb, rest @ ..] if verb == "apply" && !has(rest, "--check") => self.patched(),
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        words.extend_from_slice(&self.redirects);
        words.retain(|word| is_file(word));
        words
    }

    /// What [`Self::files_read`] lists, as written, and the names that depend on an expansion too.
    pub fn words_read(&self) -> Vec<&str> {
        let args = self.args();
        let mut words = match self.program() {
            "cat" | "bat" | "tac" | "nl" | "less" | "more" | "strings" | "xxd" | "base64" | "diff" | "sort" => {
                operands(args, &[])
            }
            "head" | "tail" | "cut" => operands(args, &["-n", "-c", "-d"]),
            "grep" | "egrep" | "fgrep" | "rg" | "ag" => after_script(args, GREP_VALUED),
            "sed" | "gsed" if !self.edits_in_place() => after_script(args, &["-e", "-f"]),
            "awk" | "jq" | "yq" => after_script(args, &["-F", "-v", "-f"]),
            _ => Vec::new(),
        };
        words.extend(self.input_file.as_deref());
        words.retain(|word| is_file(word));
        words
    }

    /// Whether it stands for a cmdlet that writes or removes what a variable names, outside the temporary folder.
    pub fn writes_unnamed_file(&self) -> bool {
        let is_unnamed = |word: &String| self.resolve(word).is_none() && !word.starts_with("$TMPDIR");
        self.builtin.is_some() && self.words_written().iter().any(is_unnamed)
    }

    /// Whether it is `sed -i`, `perl -pi` or the like.
    pub fn edits_in_place(&self) -> bool {
        let is_in_place = |option: &str| {
            option.trim_start_matches(['E', 'r', 'n', 'p', 'l', '0', '7']).starts_with('i')
                || option == "I" && self.program() == "sed"
        };
        matches!(self.program(), "sed" | "gsed" | "perl" | "ruby")
            && self
                .args()
                .iter()
                .any(|arg| arg.starts_with("--in-place") || arg.strip_prefix('-').is_some_and(is_in_place))
    }

    fn patched(&self) -> Vec<String> {
        let lines = self.input.iter().chain(self.args()).flat_map(|text| text.lines());
        let named = lines.filter_map(|line| PATCH_HEADERS.iter().find_map(|header| line.strip_prefix(header)));
        owned(named.filter_map(|name| name.strip_prefix("b/").unwrap_or(name).split('\t').next()))
    }
}

/// Where `word` leads from `cwd`, unless that depends on an expansion.
pub fn resolve(cwd: Option<&Path>, word: &str) -> Option<PathBuf> {
    let in_home = word.strip_prefix("$HOME").or_else(|| word.strip_prefix("${HOME}"));
    if let Some(rest) = in_home.filter(|rest| rest.is_empty() || rest.starts_with('/')) {
        return resolve(None, &format!("~{rest}"));
    }
    if word.contains(['$', '`']) {
        return None;
    }
    Some(path::resolve(cwd.filter(|_| !word.starts_with('~')), word))
}

fn is_file(word: &str) -> bool {
    !word.is_empty() && !word.starts_with("/dev/")
}

/// `host:path`. One letter is a drive.
fn is_on_another_host(word: &str) -> bool {
    word.split_once(':').is_some_and(|(host, _)| host.len() > 1 && !host.contains('/'))
}

fn has(args: &[String], option: &str) -> bool {
    args.iter().any(|arg| arg == option)
}

fn owned<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    words.into_iter().map(str::to_owned).collect()
}

fn values_of<'a>(args: &'a [String], options: &[&str]) -> Vec<&'a str> {
    args.windows(2).filter(|pair| options.contains(&pair[0].as_str())).map(|pair| pair[1].as_str()).collect()
}

/// The operands of a program whose first is a script or pattern, unless `-e` or `-f` gave that.
fn after_script<'a>(args: &'a [String], valued: &[&str]) -> Vec<&'a str> {
    let script_is_operand = !has(args, "-e") && !has(args, "-f");
    // BSD's `sed -i ''` has an empty operand.
    operands(args, valued).into_iter().filter(|word| !word.is_empty()).skip(usize::from(script_is_operand)).collect()
}

fn destinations(args: &[String]) -> Vec<String> {
    let words = operands(args, &["-m", "--exclude"]);
    let Some((target, sources)) = words.split_last() else {
        return Vec::new();
    };
    if sources.len() == 1 && !target.ends_with(['/', '.']) {
        return owned([*target]);
    }
    let name = |source: &str| source.trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_owned();
    sources.iter().map(|source| format!("{}/{}", target.trim_end_matches('/'), name(source))).collect()
}

fn moved(args: &[String]) -> Vec<String> {
    let mut words = owned(operands(args, &[]));
    words.pop();
    words.extend(destinations(args));
    words
}
