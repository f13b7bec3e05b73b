//! The values of a script, as far as they can be known without running its commands.

use std::rc::Rc;

use super::syntax::JsNode;

/// A value in which what the tools will answer is left open. A `usize` is the number of a call in the script.
#[derive(Debug, Clone, PartialEq, Default)]
pub enum JsValue {
    #[default]
    Unknown,
    Nothing,
    /// Also `true` and `false`.
    Number(i64),
    Text(Vec<TextPiece>),
    List(Vec<Self>),
    /// A field without a name is a result that was spread into it.
    Object(Vec<(Option<String>, Self)>),
    Function(Rc<JsNode>),
    /// A name that the script did not declare, with its members, such as `tools.exec_command`.
    Global(String),
    Result(usize),
}

/// A stretch of a text.
#[derive(Debug, Clone, PartialEq)]
pub enum TextPiece {
    Literal(String),
    Output {
        call: usize,
        is_cut: bool,
    },
    /// Output under a header that tells how the command ended.
    Framed(usize),
    ExitCode(usize),
    /// The id of a process that still runs.
    Process(usize),
    Json(JsValue),
    Unknown,
}

impl JsValue {
    pub fn text(text: impl Into<String>) -> Self {
        Self::joined([TextPiece::Literal(text.into())])
    }

    pub fn joined(pieces: impl IntoIterator<Item = TextPiece>) -> Self {
        let mut joined = Vec::new();
        for piece in pieces {
            match (joined.last_mut(), piece) {
                (_, TextPiece::Literal(text)) if text.is_empty() => {}
                (Some(TextPiece::Literal(earlier)), TextPiece::Literal(text)) => earlier.push_str(&text),
                // Polls add to the same command's output.
                (Some(earlier @ (TextPiece::Output { .. } | TextPiece::Unknown)), piece) if *earlier == piece => {}
                (_, piece) => joined.push(piece),
            }
        }
        Self::Text(joined)
    }

    /// What it becomes in a template.
    pub fn into_pieces(self) -> Vec<TextPiece> {
        match self {
            Self::Text(pieces) => pieces,
            Self::Number(number) => vec![TextPiece::Literal(number.to_string())],
            _ => vec![TextPiece::Unknown],
        }
    }

    pub fn literal(&self) -> Option<String> {
        match self {
            Self::Number(number) => Some(number.to_string()),
            Self::Text(pieces) => match pieces.as_slice() {
                [] => Some(String::new()),
                [TextPiece::Literal(text)] => Some(text.clone()),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn is_truthy(&self) -> Option<bool> {
        match self {
            Self::Unknown | Self::Global(_) => None,
            Self::Nothing | Self::Number(0) => Some(false),
            Self::Text(_) => self.literal().map(|text| !text.is_empty()),
            _ => Some(true),
        }
    }

    pub fn member(&self, name: &str) -> Self {
        match (self, name) {
            (&Self::Result(call), "output") => Self::Text(vec![TextPiece::Output { call, is_cut: false }]),
            (&Self::Result(call), "exit_code") => Self::Text(vec![TextPiece::ExitCode(call)]),
            (&Self::Result(call), "session_id") => Self::Text(vec![TextPiece::Process(call)]),
            (Self::Global(path), _) => Self::Global(format!("{path}.{name}")),
            (Self::List(items), "length") => items.len().try_into().map_or(Self::Unknown, Self::Number),
            (Self::List(items), _) => {
                name.parse().ok().and_then(|at: usize| items.get(at)).cloned().unwrap_or_default()
            }
            (Self::Object(fields), _) => {
                for (key, value) in fields.iter().rev() {
                    match key {
                        Some(key) if key == name => return value.clone(),
                        None if value.member(name) != Self::Unknown => return value.member(name),
                        _ => {}
                    }
                }
                if fields.iter().all(|(key, _)| key.is_some()) { Self::Nothing } else { Self::Unknown }
            }
            _ => Self::Unknown,
        }
    }

    /// The result of an operator that always works out both sides.
    pub fn combined(self, operator: &str, other: Self) -> Self {
        let is_number = |value: &Self| match value {
            Self::Text(pieces) => matches!(pieces.as_slice(), [TextPiece::ExitCode(_) | TextPiece::Process(_)]),
            _ => true,
        };
        let truth = |holds: bool| Self::Number(holds.into());
        match (operator, &self, &other) {
            ("+", Self::Number(a), Self::Number(b)) => a.checked_add(*b).map_or(Self::Unknown, Self::Number),
            ("-", Self::Number(a), Self::Number(b)) => a.checked_sub(*b).map_or(Self::Unknown, Self::Number),
            ("*", Self::Number(a), Self::Number(b)) => a.checked_mul(*b).map_or(Self::Unknown, Self::Number),
            ("<", Self::Number(a), Self::Number(b)) | (">", Self::Number(b), Self::Number(a)) => truth(a < b),
            ("<=", Self::Number(a), Self::Number(b)) | (">=", Self::Number(b), Self::Number(a)) => truth(a <= b),
            ("+", ..) if !is_number(&self) || !is_number(&other) => {
                Self::joined(self.into_pieces().into_iter().chain(other.into_pieces()))
            }
            ("===" | "==" | "!==" | "!=", ..) => match self.literal().zip(other.literal()) {
                Some((a, b)) => truth((a == b) == operator.starts_with('=')),
                None => Self::Unknown,
            },
            _ => Self::Unknown,
        }
    }

    /// The cost of copying it. Each level of nesting doubles that, so a bound on it bounds the depth too.
    pub fn weight(&self) -> usize {
        let of_piece = |piece: &TextPiece| match piece {
            TextPiece::Literal(text) => text.len() / 8,
            TextPiece::Json(value) => 2 * value.weight(),
            _ => 1,
        };
        1 + match self {
            Self::Text(pieces) => pieces.iter().map(of_piece).sum(),
            Self::List(items) => items.iter().map(|item| 2 * item.weight()).sum(),
            Self::Object(fields) => fields.iter().map(|(_, value)| 2 * value.weight()).sum(),
            Self::Global(path) => path.len(),
            _ => 0,
        }
    }
}
