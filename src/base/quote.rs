//! Writing a word so that a shell passes it on as it is.

/// A language of command lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(clippy::enum_variant_names, reason = "it is the product's name")]
pub enum Shell {
    Posix,
    PowerShell,
    Cmd,
}

impl Shell {
    /// `word` as one argument. PowerShell runs a quoted program only after `&`.
    pub fn quote(self, word: &str) -> String {
        match self {
            _ if self.is_plain(word) => word.to_owned(),
            Self::Posix => format!("'{}'", word.replace('\'', r"'\''")),
            Self::PowerShell => for_powershell(word),
            Self::Cmd => for_cmd(word),
        }
    }

    fn is_plain(self, word: &str) -> bool {
        let harmless = match self {
            Self::Posix => "_-./:@%+=,",
            // It would split `-a.b` and `-a:b` in two.
            Self::PowerShell if word.starts_with('-') => "_-",
            Self::PowerShell => r"_-./:+=\",
            Self::Cmd => r"_-./:@+\",
        };
        !word.is_empty() && word.chars().all(|it| it.is_ascii_alphanumeric() || harmless.contains(it))
    }
}

fn for_powershell(word: &str) -> String {
    let mut quoted = String::from('\'');
    for character in word.chars() {
        // It takes the typographic ones for quotes too.
        if matches!(character, '\'' | '\u{2018}'..='\u{201b}') {
            quoted.push(character);
        }
        quoted.push(character);
    }
    quoted + "'"
}

/// cmd reads the line first, and the program then splits it by the rules of the C runtime.
fn for_cmd(word: &str) -> String {
    let (mut quoted, mut backslashes) = (String::from('"'), 0);
    for character in word.chars() {
        if matches!(character, '"' | '%') {
            quoted.push_str(&"\\".repeat(backslashes));
        }
        match character {
            '"' => quoted.push_str("\"\""),
            // Variables are expanded between quotes too, where a caret escapes nothing.
            '%' => quoted.push_str("\"^%\""),
            // Nothing can quote these, and what followed would run as a command.
            '\n' | '\r' => quoted.push(' '),
            _ => quoted.push(character),
        }
        backslashes = if character == '\\' { backslashes + 1 } else { 0 };
    }
    quoted + &"\\".repeat(backslashes) + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shell_gets_its_own_syntax_as_text() {
        for (word, expected) in [
            ("fix/rounding", ["fix/rounding"; 3]),
            ("", ["''", "''", r#""""#]),
            (r"C:\src\a", [r"'C:\src\a'", r"C:\src\a", r"C:\src\a"]),
            (r"C:\My Code\", [r"'C:\My Code\'", r"'C:\My Code\'", r#""C:\My Code\\""#]),
            ("a;b $(c) it's", [r"'a;b $(c) it'\''s'", "'a;b $(c) it''s'", r#""a;b $(c) it's""#]),
            ("it’s", ["'it’s'", "'it’’s'", r#""it’s""#]),
            ("%OS%", ["%OS%", "'%OS%'", r#"""^%"OS"^%"""#]),
            (r#"a"&b"#, [r#"'a"&b'"#, r#"'a"&b'"#, r#""a""&b""#]),
            ("-a.b", ["-a.b", "'-a.b'", "-a.b"]),
        ] {
            assert_eq!([Shell::Posix, Shell::PowerShell, Shell::Cmd].map(|shell| shell.quote(word)), expected);
        }
    }
}
