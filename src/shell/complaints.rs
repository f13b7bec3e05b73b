//! The errors that PowerShell and cmd print about a call. Neither shell's exit status need show them.

use super::{Call, Link, Script, ShellKind, operands, program_name};

/// No more are read from one command's output.
const MAX_COMPLAINTS: usize = 200;
/// The lines of source that PowerShell 7 puts between a cmdlet's name and the message.
const MAX_SOURCE_LINES: usize = 8;
const ABSENCE: &[&str] = &["Cannot find path", "Could Not Find", "cannot find the"];
/// What follows the name of a program that is missing, or of a script that the execution policy forbids.
const NOT_STARTED: &[&str] = &["' is not recognized as", "' failed to run", ".ps1 cannot be loaded"];
const CMD_COMPLAINTS: &[&str] = &[
    "Could Not Find",
    "The system cannot find the",
    "Access is denied",
    "The process cannot access the file",
    "The directory is not empty",
];
const CMD_NAME: &str = "Microsoft Windows [Version";
const CMD_COPYRIGHT: &str = " Microsoft Corporation.";
const CMD_FILE_COMMANDS: &[&str] = &["cd", "copy", "del", "erase", "move", "rd", "ren", "rmdir", "type"];

/// An error that the shell printed about a call.
#[derive(Debug, Clone)]
pub struct Complaint {
    pub message: String,
    /// It cannot be about another call.
    pub is_sure: bool,
}

impl Complaint {
    /// Whether it says that the file was not there.
    pub fn is_absence(&self) -> bool {
        ABSENCE.iter().any(|words| self.message.contains(words))
    }

    /// Whether the call cannot have done even a part of its work.
    pub fn stopped_all(&self) -> bool {
        self.is_sure
            && (self.is_absence() || NOT_STARTED.iter().chain(&["parameter"]).any(|it| self.message.contains(it)))
    }
}

impl Script {
    /// Corrects what the text says by what the shell printed. `output` has no colours.
    pub fn heed(&mut self, output: &str) {
        let start = output.trim_start();
        // The whole text is parsed before any of it runs.
        if matches!(self.shell, ShellKind::PowerShell(_))
            && (start.starts_with("At line:") && start.contains("ParserError")
                || start.lines().next().is_some_and(|line| line.trim() == "ParserError:"))
        {
            self.calls.clear();
            (self.is_opaque, self.has_skipped_calls) = (false, true);
        }
        // Git Bash takes the `/c` of `cmd /c` for a folder, so cmd only greets and leaves.
        if output.contains(CMD_NAME) && output.contains(CMD_COPYRIGHT) {
            for call in self.calls.iter_mut().filter(|call| call.may_be_skipped) {
                let Call { link, subshell_end, .. } = *call;
                *call = Call { argv: vec!["true".to_owned()], link, subshell_end, ..Call::default() };
                self.has_skipped_calls = true;
            }
        }
        let lines: Vec<_> = output.lines().collect();
        let mut left = MAX_COMPLAINTS;
        for (row, line) in lines.iter().enumerate() {
            let named = self.calls_complained_of(line);
            if !named.is_empty() {
                self.complain(&named, &message_at(&lines[row..]));
                left -= 1;
            }
            if left == 0 {
                break;
            }
        }
    }

    /// The calls that a line of output may be an error of.
    fn calls_complained_of(&self, line: &str) -> Vec<usize> {
        let matching =
            |is_it: &dyn Fn(&Call) -> bool| (0..self.calls.len()).filter(|&at| is_it(&self.calls[at])).collect();
        if let Some((start, _)) = NOT_STARTED.iter().find_map(|words| line.split_once(words)) {
            let name = start.rsplit('\'').next().unwrap_or_default().to_ascii_lowercase();
            let name = program_name(&name).trim_end_matches(".ps1");
            return matching(&|call| call.program().trim_end_matches(".ps1").eq_ignore_ascii_case(name));
        }
        if CMD_COMPLAINTS.iter().any(|words| line.starts_with(words)) {
            return matching(&|call| call.builtin.as_deref().is_some_and(|name| CMD_FILE_COMMANDS.contains(&name)));
        }
        // Windows PowerShell gives the name as typed, with a space before the colon.
        match line.split_once(':') {
            Some((source, _)) if let Some(typed) = source.strip_suffix(' ').filter(|it| !it.contains(' ')) => {
                matching(&|call| {
                    call.builtin.is_some()
                        && call.text.rsplit("| ").next().is_some_and(|it| it.split(' ').next() == Some(typed))
                })
            }
            Some((source, _)) if source.contains('-') || source.ends_with("Exception") => {
                matching(&|call| call.builtin.as_deref() == Some(source))
            }
            _ => Vec::new(),
        }
    }

    fn complain(&mut self, suspects: &[usize], message: &str) {
        let names_file = message.contains(['/', '\\']) && !NOT_STARTED.iter().any(|it| message.contains(it));
        let is_named = |word: &str| {
            let name = word.trim_end_matches('/').rsplit('/').next().unwrap_or(word);
            message.split(['/', '\\', '\'']).any(|part| part.eq_ignore_ascii_case(name))
        };
        for &index in suspects {
            let call = &mut self.calls[index];
            let words = [operands(call.args(), &[]), call.redirects.iter().map(String::as_str).collect()].concat();
            let named = words.iter().filter(|word| is_named(word)).count();
            let is_sure = named > 0 || suspects.len() == 1 && !names_file;
            if names_file && named == 0 && suspects.len() > 1 && !words.iter().any(|word| word.contains(['$', '*'])) {
                continue;
            }
            // It removes the other files all the same.
            if call.program() == "rm" && (1..words.len()).contains(&named) {
                let program = call.argv.remove(0);
                call.argv.retain(|word| word.starts_with('-') || !is_named(word));
                call.argv.insert(0, program);
            } else {
                call.complaint.get_or_insert_with(|| Complaint { message: message.to_owned(), is_sure });
            }
            // What depends on it never began.
            let followers =
                self.calls[index + 1..].iter().take_while(|it| matches!(it.link, Link::And | Link::Pipe)).count();
            for call in &mut self.calls[index..=index + followers] {
                (call.success_shows, call.failure_shows) = (false, false);
            }
        }
    }
}

/// The message of the error that begins on the first line.
fn message_at(lines: &[&str]) -> String {
    let first = lines.first().map_or("", |line| line.trim());
    let marked = lines.iter().skip(1).take(MAX_SOURCE_LINES).filter_map(|line| line.trim_start().strip_prefix("| "));
    let mut below = marked.map(str::trim).filter(|line| !line.starts_with('~'));
    match below.next().filter(|_| first.ends_with(':')) {
        Some(message) => format!("{first} {message}"),
        None => first.trim_start_matches(['|', ' ']).to_owned(),
    }
}
