//! What the commands before a check did to its environment. No `Debug` here: a value may be a secret.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::base::disk;
use crate::base::host::Host;
use crate::base::path::PathExt;
use crate::detect::MASK;
use crate::formats::dotenv;
use crate::receipts::receipt::PathAliases;
use crate::shell::{self, Call, runners};

/// Programs that change the environment of the shell that calls them, in ways that their words do not show.
const SWITCHERS: &[&str] = &["nvm", "fnm", "rvm", "chruby", "sdk", "pyenv", "rbenv", "asdf", "module"];

/// The changes that a shell had made to the environment that it inherited, when it started a check.
#[derive(Default)]
pub struct ShellSetup {
    pub variables: BTreeMap<String, Assigned>,
    /// The folder or name of the Python environment that it chose. `Some(None)` after `deactivate`.
    pub virtualenv: Option<Option<String>>,
    /// The commands whose effect cannot be told.
    pub unread: Vec<String>,
}

pub struct Assigned {
    pub value: AssignedValue,
    /// "set before the command".
    pub origin: String,
}

#[derive(Clone)]
pub enum AssignedValue {
    /// With `.` for the worktree and `~` for the home folder.
    Text(String),
    /// As written, with expansions that only the shell could work out.
    Computed(String),
    Unset,
}

/// Follows calls in order, as their shell did.
pub struct SetupReader<'a> {
    host: &'a Host,
    places: &'a PathAliases,
    /// Whether the shell inherited a variable, which a plain assignment then changes for its programs too.
    inherits: &'a dyn Fn(&str) -> bool,
    /// A file written after this time is not what the shell read.
    began: Option<Timestamp>,
    setup: ShellSetup,
    unexported: BTreeMap<String, AssignedValue>,
    exports_all: bool,
}

impl<'a> SetupReader<'a> {
    pub fn new(
        host: &'a Host,
        places: &'a PathAliases,
        inherits: &'a dyn Fn(&str) -> bool,
        began: Option<Timestamp>,
    ) -> Self {
        let (setup, unexported) = Default::default();
        Self { host, places, inherits, began, setup, unexported, exports_all: false }
    }

    /// For an earlier command in the same shell.
    pub fn follow_earlier(&mut self, calls: &[Call]) {
        calls.iter().filter(|call| call.subshell_end.is_none()).for_each(|call| self.follow(call, "exported earlier"));
    }

    /// The setup of `calls[check]`.
    pub fn finish(mut self, calls: &[Call], check: usize) -> ShellSetup {
        const ORIGIN: &str = "set before the command";
        for call in calls.iter().take(check).filter(|call| call.subshell_end.is_none_or(|end| end > check)) {
            self.follow(call, ORIGIN);
        }
        let Some(call) = calls.get(check) else { return self.setup };
        let prefixes: Vec<_> =
            call.text.split_whitespace().take_while(|word| !word.ends_with(call.program())).collect();
        if prefixes.contains(&"env") {
            for pair in prefixes.windows(2).filter(|pair| matches!(pair[0], "-u" | "--unset")) {
                self.export(pair[1], AssignedValue::Unset, "unset before the command");
            }
            if prefixes.contains(&"-i") {
                self.setup.unread.push("env -i".to_owned());
            }
        }
        // `cross-env CI=1 jest`.
        let wrappers = &call.argv[..call.argv.len().saturating_sub(runners::unwrapped(call).len())];
        let by_wrappers = wrappers.iter().filter_map(|word| shell::assignment(word));
        for (name, text) in call.assignments.iter().cloned().chain(by_wrappers) {
            self.export(&name, self.value(&text, call), ORIGIN);
        }
        let program = call.argv.first().filter(|path| path.contains('/')).and_then(|path| self.local(call, path));
        if let Some(folder) = program.as_deref().and_then(environment_of).filter(|it| it.join("pyvenv.cfg").exists()) {
            self.setup.virtualenv = Some(Some(self.places.shown_path(folder)));
        }
        self.setup
    }

    fn follow(&mut self, call: &Call, origin: &str) {
        let operands = shell::operands(call.args(), &[]);
        let has_flag = |sign: char, letter: char| {
            call.args().iter().any(|arg| arg.starts_with(sign) && !arg.starts_with("--") && arg.contains(letter))
        };
        match (call.program(), operands.as_slice()) {
            ("", _) => call.assignments.iter().for_each(|(name, text)| self.assign(name, text, call, false, origin)),
            ("export", names) if has_flag('-', 'n') => self.unset(names),
            ("unset", names) if !has_flag('-', 'f') => self.unset(names),
            ("export", words) => words.iter().for_each(|word| self.export_word(word, call, origin)),
            ("declare" | "typeset", words) if has_flag('-', 'x') => {
                words.iter().for_each(|word| self.export_word(word, call, origin));
            }
            ("set", _) if has_flag('-', 'a') || has_flag('+', 'a') || operands.contains(&"allexport") => {
                self.exports_all = !has_flag('+', 'a') && !has_flag('+', 'o');
            }
            ("source" | ".", [file, ..]) => match self.local(call, file) {
                Some(path) if disk::name(&path) == "activate" && environment_of(&path).is_some() => {
                    self.setup.virtualenv = Some(environment_of(&path).map(|folder| self.places.shown_path(folder)));
                }
                path => self.load(path.as_deref(), call, false),
            },
            ("conda" | "mamba" | "micromamba" | "pyenv", ["activate", name]) | ("workon", [name]) => {
                self.setup.virtualenv = Some(Some(self.places.shown(name)));
            }
            ("deactivate", _) | ("conda" | "mamba" | "micromamba", ["deactivate"]) => {
                self.setup.virtualenv = Some(None)
            }
            ("eval", _) => self.setup.unread.push("eval".to_owned()),
            (program, [verb @ ("use" | "shell" | "load"), ..]) if SWITCHERS.contains(&program) => {
                self.setup.unread.push(format!("{program} {verb}"));
            }
            _ => {}
        }
    }

    fn export_word(&mut self, word: &str, call: &Call, origin: &str) {
        if let Some((name, text)) = shell::assignment(word) {
            self.assign(&name, &text, call, true, origin);
        } else if let Some(inner) = word.strip_prefix("$(").and_then(|rest| rest.strip_suffix(')')) {
            // `export $(grep -v '^#' .env | xargs)`.
            let calls = shell::parse(inner, call.cwd.as_deref()).calls;
            let mut words = calls.iter().flat_map(|inner| inner.args().iter().chain(&inner.input_file));
            let file = words.find(|word| dotenv::is_name(disk::name(word.as_ref())));
            self.load(file.and_then(|file| self.local(call, file)).as_deref(), call, true);
        } else if let Some(value) = self.unexported.remove(word) {
            self.export(word, value, origin);
        }
    }

    /// Takes the assignments of a file. If it holds anything else, that may have set more.
    fn load(&mut self, path: Option<&Path>, call: &Call, exports_all: bool) {
        let name = path.map_or_else(|| call.program().to_owned(), |path| self.places.relative(path));
        let is_unchanged = |path: &&Path| disk::changed_at(path).zip(self.began).is_some_and(|(at, began)| at <= began);
        let Some(bytes) = path.filter(is_unchanged).and_then(|path| disk::read(path).ok()?) else {
            return self.setup.unread.push(name);
        };
        let text = dotenv::with_line_feeds(&bytes);
        let script = shell::parse(&text, call.cwd.as_deref());
        let is_plain = |call: &Call| {
            matches!(call.program(), "" | "export" | "unset" | "set")
                && !call.args().iter().any(|it| it.starts_with('$'))
        };
        let mut assignments = script.calls.iter().flat_map(|call| &call.assignments);
        let has_cut_value = assignments.any(|(name, value)| dotenv::is_padding(name, value));
        if script.is_opaque || has_cut_value || !script.calls.iter().all(is_plain) {
            return self.setup.unread.push(name);
        }
        let before = self.exports_all;
        self.exports_all |= exports_all;
        script.calls.iter().for_each(|call| self.follow(call, &format!("loaded from {name}")));
        self.exports_all = before;
    }

    fn assign(&mut self, name: &str, text: &str, call: &Call, is_exported: bool, origin: &str) {
        let value = self.value(text, call);
        if is_exported || self.exports_all || self.setup.variables.contains_key(name) || (self.inherits)(name) {
            self.export(name, value, origin);
        } else {
            self.unexported.insert(name.to_owned(), value);
        }
    }

    fn unset(&mut self, names: &[&str]) {
        names.iter().for_each(|name| self.export(name, AssignedValue::Unset, "unset before the command"));
    }

    fn export(&mut self, name: &str, value: AssignedValue, origin: &str) {
        self.setup.variables.insert(name.to_owned(), Assigned { value, origin: origin.to_owned() });
    }

    fn value(&self, written: &str, call: &Call) -> AssignedValue {
        let mut text = written.replace("${HOME}", "~").replace("$HOME/", "~/");
        if let Some(folder) = &call.cwd {
            for spelling in ["${PWD}", "$PWD", "$(pwd)"] {
                text = text.replace(spelling, &folder.to_string_lossy());
            }
        }
        let text = self.places.neutral(&text);
        // A receipt holds the masked form of a secret argument.
        if text.contains(['$', '`', '…']) || text.contains(MASK) {
            AssignedValue::Computed(text)
        } else {
            AssignedValue::Text(text)
        }
    }

    fn local(&self, call: &Call, word: &str) -> Option<PathBuf> {
        let path = call.resolve(word)?;
        match path.strip_prefix("~") {
            Ok(inside) => Some(self.host.home()?.join(inside)),
            Err(_) => Some(path).filter(|path| path.is_rooted()),
        }
    }
}

/// `.venv` for `.venv/bin/activate`.
fn environment_of(program: &Path) -> Option<&Path> {
    program.parent().filter(|folder| matches!(disk::name(folder), "bin" | "Scripts"))?.parent()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lasting_shell_keeps_what_was_exported_outside_subshells() {
        let (host, root) = (Host::isolated(Path::new("/nowhere")), Path::new("/nowhere/app"));
        let places = PathAliases::new(&host, root, false);
        let mut reader = SetupReader::new(&host, &places, &|name| name == "TZ", None);
        for command in ["export A=$PWD/src B=1", "(export C=1); D=1; E=1; export E; TZ=UTC", "unset B", "nvm use 20"] {
            reader.follow_earlier(&shell::parse(command, Some(root)).calls);
        }
        let setup = reader.finish(&shell::parse("env -u F G=$(date) pytest; export H=1", Some(root)).calls, 0);
        let shown = setup.variables.iter().map(|(name, assigned)| match &assigned.value {
            AssignedValue::Text(text) => format!("{name}={text}"),
            AssignedValue::Computed(_) => format!("{name}=?"),
            AssignedValue::Unset => format!("-{name}"),
        });
        assert_eq!(shown.collect::<Vec<_>>(), ["A=./src", "-B", "E=1", "-F", "G=?", "TZ=UTC"]);
        assert_eq!(setup.unread, ["nvm use"]);
    }
}
