//! Works out the values that a script spells out: paths, the text that it writes, and exit statuses that it passes on.

use std::mem;

use super::syntax::{Atom, PsStatement, Suffix, Term, WordPiece};
use super::{PsWalker, cmdlets};
use crate::shell::status::ExitStatusMeaning;
use crate::shell::{Call, Link, windows};

/// `$a = "$a$a"` doubles with each line.
const MAX_EXPANDED_BYTES: usize = 4 << 20;
/// Methods that write or remove a file, on objects that are not followed.
const UNREAD_WRITERS: &[&str] = &["save", "moveto", "copyto", "extracttodirectory", "downloadfile"];

#[derive(Clone)]
pub enum PsValue {
    /// Variables in it whose value is not known stay as written.
    Text(String),
    List(Vec<String>),
    /// A file's content, with these texts replaced.
    File(String, Vec<(String, String)>),
    /// An exit code, and the word that stands for it.
    Code(ExitStatusMeaning, String),
    /// The value of `$?`.
    Success(ExitStatusMeaning),
    /// A word for it, which holds a `$`.
    Unknown(String),
}

/// A condition that only asks whether something succeeded.
pub struct StatusTest {
    pub status: ExitStatusMeaning,
    pub holds_on_success: bool,
    /// The status is that of the pipeline just before.
    pub is_fresh: bool,
}

impl PsValue {
    pub fn unknown() -> Self {
        Self::Unknown("$_".to_owned())
    }

    pub fn word(&self) -> String {
        self.words().join(" ")
    }

    pub fn words(&self) -> Vec<String> {
        match self {
            Self::Text(word) | Self::Code(_, word) | Self::Unknown(word) => vec![word.clone()],
            Self::List(words) => words.clone(),
            Self::File(..) | Self::Success(_) => Self::unknown().words(),
        }
    }

    /// The lines that it would write, if the script spells them out.
    pub fn lines(&self) -> Option<String> {
        let is_spelled_out = matches!(self, Self::Text(_) | Self::List(_));
        let text = is_spelled_out.then(|| self.words().join("\n"))?;
        Some(if text.is_empty() || text.ends_with('\n') { text } else { text + "\n" })
    }

    fn size(&self) -> usize {
        match self {
            Self::File(path, edits) => {
                edits.iter().map(|(old, new)| old.len() + new.len() + 1).sum::<usize>() + path.len()
            }
            other => other.words().iter().map(|word| word.len() + 1).sum(),
        }
    }

    fn replacing(self, old: &Self, new: &Self) -> Self {
        match (self, old, new) {
            (Self::File(path, mut edits), Self::Text(old), Self::Text(new)) => {
                edits.push((old.clone(), new.clone()));
                Self::File(path, edits)
            }
            _ => Self::unknown(),
        }
    }
}

pub fn key_of(name: &str) -> String {
    let name = name.to_lowercase();
    ["global:", "script:", "local:"].iter().find_map(|scope| name.strip_prefix(scope)).unwrap_or(&name).to_owned()
}

/// `PATH` for `env:PATH` and for `Env:\PATH`.
pub fn environment_name(name: &str) -> Option<&str> {
    let (drive, name) = name.split_once(':')?;
    drive.eq_ignore_ascii_case("env").then(|| name.trim_start_matches(['\\', '/']))
}

/// The terms of a block that is one expression.
fn expression_in<'b, 't>(block: &'b [PsStatement<'t>]) -> Option<&'b [Term<'t>]> {
    let [PsStatement::Chain { pipelines, .. }] = block else { return None };
    let [(_, stages)] = &pipelines[..] else { return None };
    let [stage] = &stages[..] else { return None };
    (!stage.is_command).then_some(&stage.terms)
}

impl PsWalker<'_> {
    /// Follows a block whose output is taken as a value. As in `out=$(make)`, its last call is piped to a nameless one.
    pub(super) fn captured(&mut self, block: &[PsStatement], text: &str) -> PsValue {
        let (first, was_captured) = (self.call_count(), mem::replace(&mut self.is_captured, true));
        let value = self.block(block);
        self.is_captured = was_captured;
        if self.walker.script.calls[first..].last().is_some_and(|call| !call.argv.is_empty()) {
            self.walker.link = Link::Pipe;
            self.walker.push(Call { text: text.to_owned(), ..Call::default() });
        }
        value
    }

    pub(super) fn expression(&mut self, terms: &[Term]) -> PsValue {
        let is_cast = |term: &&Term| matches!(term.atom, Atom::Type(_)) && term.suffixes.is_empty();
        let mut terms = terms.iter().filter(|term| !is_cast(term));
        let Some(mut value) = terms.next().map(|term| self.term(term)) else { return PsValue::unknown() };
        let (mut rest, mut may_be_skipped) = (Vec::new(), false);
        for term in terms {
            let text = term.text.to_ascii_lowercase();
            let value = if may_be_skipped { self.skippable(term) } else { self.term(term) };
            may_be_skipped |= matches!(text.as_str(), "-and" | "-or" | "?" | "??");
            rest.push((text, value));
        }
        let mut rest = &rest[..];
        while let [(sign, _), (_, right), after @ ..] = rest {
            rest = after;
            value = match (sign.as_str(), value, right) {
                (",", PsValue::List(mut words), right) => {
                    words.extend(right.words());
                    PsValue::List(words)
                }
                (",", left, right) => PsValue::List([left.words(), right.words()].concat()),
                ("+", PsValue::Text(left), PsValue::Text(right)) if left.parse::<f64>().is_err() => {
                    PsValue::Text(left + right)
                }
                ("-replace" | "-creplace" | "-ireplace", left, old) => match after {
                    [(comma, _), (_, new), after @ ..] if comma == "," => {
                        rest = after;
                        left.replacing(old, new)
                    }
                    _ => left.replacing(old, &PsValue::Text(String::new())),
                },
                _ => return PsValue::unknown(),
            };
        }
        if rest.is_empty() { value } else { PsValue::unknown() }
    }

    /// Follows an operand that is worked out only if those before it leave the answer open.
    fn skippable(&mut self, term: &Term) -> PsValue {
        let ends = [self.path(|_| {}), self.path(|script| drop(script.term(term)))];
        self.rejoin(ends);
        PsValue::unknown()
    }

    pub(super) fn term(&mut self, term: &Term) -> PsValue {
        let mut value = match &term.atom {
            Atom::Bare(pieces) | Atom::Quoted(pieces) => PsValue::Text(self.expanded(pieces)),
            Atom::Variable(name) => self.variable(name),
            Atom::Group(block) => match self.captured(block, term.text) {
                PsValue::Unknown(_) => PsValue::Unknown(format!("${}", term.text.trim_start_matches(['$', '@']))),
                value => value,
            },
            Atom::Code(block) => {
                let was_captured = mem::replace(&mut self.is_captured, true);
                self.repeat(block);
                self.is_captured = was_captured;
                PsValue::unknown()
            }
            Atom::Table(block) => {
                self.captured(block, term.text);
                PsValue::unknown()
            }
            Atom::Type(name) => {
                PsValue::Unknown(format!("${}", name.to_ascii_lowercase().trim_start_matches("system.")))
            }
            Atom::Operator | Atom::Comma => PsValue::unknown(),
        };
        for suffix in &term.suffixes {
            value = match suffix {
                Suffix::Property(name) if ["path", "fullname"].contains(&&*name.to_ascii_lowercase()) => value,
                Suffix::Property(_) => PsValue::unknown(),
                Suffix::Index(terms) => {
                    self.expression(terms);
                    PsValue::unknown()
                }
                Suffix::Method(name, arguments) => self.method(value, name, arguments, term.text),
            };
        }
        value
    }

    fn expanded(&mut self, pieces: &[WordPiece]) -> String {
        let mut text = String::new();
        for piece in pieces {
            match piece {
                WordPiece::Text(plain) => text.push_str(plain),
                WordPiece::Variable(name) => text.push_str(&self.variable(name).word()),
                WordPiece::Group(block, written) => text.push_str(&self.captured(block, written).word()),
            }
        }
        text
    }

    fn variable(&mut self, name: &str) -> PsValue {
        if let Some(name) = environment_name(name) {
            return PsValue::Unknown(windows::variable(name));
        }
        match key_of(name).as_str() {
            "?" => PsValue::Success(self.statuses.statement.clone()),
            "lastexitcode" => {
                let word = if self.has_fresh_code { "$?" } else { "$LASTEXITCODE" };
                PsValue::Code(self.statuses.program.clone(), word.to_owned())
            }
            "home" => PsValue::Unknown("$HOME".to_owned()),
            "pwd" => self.folder(),
            key => {
                let known = self.variables.get(key).filter(|_| self.expanded_bytes < MAX_EXPANDED_BYTES);
                self.expanded_bytes += known.map_or(0, PsValue::size);
                known.cloned().unwrap_or_else(|| PsValue::Unknown(format!("${key}")))
            }
        }
    }

    pub(super) fn folder(&self) -> PsValue {
        let folder = self.walker.shell.cwd.as_deref().and_then(|folder| folder.to_str());
        folder.map_or_else(PsValue::unknown, |folder| PsValue::Text(folder.to_owned()))
    }

    /// The calls of .NET's file and environment methods.
    fn method(&mut self, owner: PsValue, name: &str, arguments: &[PsStatement], text: &str) -> PsValue {
        let values: Vec<_> = match expression_in(arguments) {
            Some(terms) => terms.split(|term| matches!(term.atom, Atom::Comma)).map(|it| self.expression(it)).collect(),
            None if arguments.is_empty() => Vec::new(),
            None => vec![self.captured(arguments, text)],
        };
        let path = |value: &PsValue| windows::with_slashes(&value.word());
        let program =
            |words: &[&str]| Call { argv: words.iter().map(|&word| word.into()).collect(), ..Call::default() };
        let (owner_word, name) = (owner.word(), name.to_ascii_lowercase());
        let call = match (owner_word.as_str(), name.as_str(), &values[..]) {
            (_, "replace", [old, new]) => return owner.replacing(old, new),
            (_, "trim" | "trimend", []) => return owner,
            ("$io.path", "gettempfilename", _) => return PsValue::Unknown("$TMPDIR/file.tmp".to_owned()),
            ("$io.path", "combine", _) => return PsValue::Text(values.iter().map(path).collect::<Vec<_>>().join("/")),
            ("$io.file", "readalltext" | "readalllines", [file, ..]) => {
                self.push_method(program(&["cat", &path(file)]), text);
                return PsValue::File(path(file), Vec::new());
            }
            ("$io.file", _, [file, content, ..]) if name.starts_with("writeall") || name.starts_with("appendall") => {
                cmdlets::write(&path(file), name.starts_with("append"), Some(content))
            }
            ("$io.file" | "$io.directory", "delete", [file, ..]) => program(&["rm", "-r", "-f", &path(file)]),
            ("$io.file" | "$io.directory", "move", [from, to, ..]) => program(&["mv", &path(from), &path(to)]),
            ("$io.file", "copy", [from, to, ..]) => program(&["cp", &path(from), &path(to)]),
            ("$io.directory", "createdirectory", [folder]) => program(&["mkdir", "-p", &path(folder)]),
            ("$io.streamwriter", "new", [file, ..]) => cmdlets::write(&path(file), false, None),
            ("$environment", "setenvironmentvariable", [name, value]) => {
                Call { argv: cmdlets::export(&name.word(), &value.word()), ..Call::default() }
            }
            ("$environment", "setenvironmentvariable", [name, value, _]) => {
                program(&["setx", &name.word(), &value.word()])
            }
            (_, "delete", _) => program(&["rm", "-r", "-f", &path(&owner)]),
            (_, _, [.., file]) if UNREAD_WRITERS.contains(&name.as_str()) => cmdlets::write(&path(file), false, None),
            _ => return PsValue::unknown(),
        };
        self.push_method(call, text);
        PsValue::unknown()
    }

    fn push_method(&mut self, call: Call, text: &str) {
        self.walker.push(Call { text: text.to_owned(), builtin: Some("MethodInvocationException".to_owned()), ..call });
    }

    /// Reads `$?`, `-not $?`, `$LASTEXITCODE -ne 0` and their like.
    pub(super) fn status_test(&mut self, condition: &[PsStatement]) -> Option<StatusTest> {
        let is_word = |term: &Term, words: &[&str]| words.iter().any(|word| term.text.eq_ignore_ascii_case(word));
        let (tested, comparison) = match expression_in(condition)? {
            [tested] => (tested, None),
            [not, tested] if is_word(not, &["-not", "!"]) => (tested, Some((true, false))),
            [left, sign, right] if is_word(sign, &["-eq", "-ne"]) => {
                let (tested, constant) = if left.text == "0" { (right, left) } else { (left, right) };
                let is_true = is_word(constant, &["$true"]);
                (is_true || is_word(constant, &["0", "$false"])).then_some(())?;
                (tested, Some((is_word(sign, &["-eq"]), is_true)))
            }
            _ => return None,
        };
        let holds_if_true = comparison.is_none_or(|(is_equal, to_true)| is_equal == to_true);
        let test = match (&tested.atom, &tested.suffixes[..]) {
            (Atom::Group(inner), []) => self.status_test(inner)?,
            (Atom::Variable(name), []) => match self.variable(name) {
                PsValue::Success(status) => {
                    StatusTest { is_fresh: *name == "?" && self.has_fresh_code, status, holds_on_success: true }
                }
                PsValue::Code(status, word) => StatusTest { status, holds_on_success: false, is_fresh: word == "$?" },
                _ => return None,
            },
            _ => return None,
        };
        Some(StatusTest { holds_on_success: test.holds_on_success == holds_if_true, ..test })
    }
}
