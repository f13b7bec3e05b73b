//! PowerShell's syntax, in as much detail as tells what a script runs. Expressions are flat: their value rarely matters.

use crate::shell::Link;

pub type Block<'t> = Vec<PsStatement<'t>>;

pub enum PsStatement<'t> {
    /// Pipelines that `&&` and `||` join.
    Chain {
        pipelines: Vec<(Link, Vec<Stage<'t>>)>,
        in_background: bool,
    },
    /// `replaces` is false for `+=` and its like, and for a loop's variable.
    Assignment {
        target: Vec<Term<'t>>,
        replaces: bool,
        value: Box<Self>,
        text: &'t str,
    },
    If {
        branches: Vec<(Condition<'t>, Block<'t>)>,
        otherwise: Block<'t>,
    },
    Try {
        body: Block<'t>,
        catches: Vec<Block<'t>>,
        finally: Block<'t>,
    },
    /// A loop or a `switch`, whose body runs any number of times.
    Loop {
        head: Block<'t>,
        body: Block<'t>,
    },
    Function {
        name: &'t str,
        body: Block<'t>,
    },
    Leave {
        keyword: LeavingKeyword,
        value: Option<Box<Self>>,
    },
}

#[derive(Clone, Copy)]
pub enum LeavingKeyword {
    Exit,
    Throw,
    Return,
}

pub struct Condition<'t> {
    /// With its parentheses.
    pub text: &'t str,
    pub block: Block<'t>,
}

/// One command or expression of a pipeline.
pub struct Stage<'t> {
    /// Without its redirections.
    pub text: String,
    pub is_command: bool,
    pub terms: Vec<Term<'t>>,
    pub redirections: Vec<Redirection<'t>>,
}

pub struct Redirection<'t> {
    pub takes_errors: bool,
    pub appends: bool,
    /// Missing for `2>&1`.
    pub target: Option<Term<'t>>,
}

/// An argument, or an operand or operator of an expression.
pub struct Term<'t> {
    pub text: &'t str,
    pub atom: Atom<'t>,
    pub suffixes: Vec<Suffix<'t>>,
}

pub enum Atom<'t> {
    Bare(Vec<WordPiece<'t>>),
    Quoted(Vec<WordPiece<'t>>),
    Variable(&'t str),
    /// `( )`, `$( )` or `@( )`.
    Group(Block<'t>),
    Code(Block<'t>),
    /// The values of `@{ }`.
    Table(Block<'t>),
    Type(&'t str),
    Operator,
    Comma,
}

pub enum WordPiece<'t> {
    Text(String),
    Variable(&'t str),
    Group(Block<'t>, &'t str),
}

pub enum Suffix<'t> {
    Property(&'t str),
    Method(&'t str, Block<'t>),
    Index(Vec<Term<'t>>),
}
