//! A report as people read it, whatever the format: the answer, then the evidence, then the next command.
//!
//! Give it whole, plain text. Masking, escaping and cutting to width happen later, in that order.

use super::TimelineStep;
use crate::base::suggest;

/// A report laid out for people, from which text, Markdown and HTML are rendered.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Document {
    /// What was looked at.
    pub context: Option<String>,
    pub tone: Tone,
    pub headline: String,
    pub sections: Vec<Section>,
    pub next: Vec<NextStep>,
    /// What the report cannot prove. Shown where it is shared, to readers who never ran the command.
    pub caveats: Vec<&'static str>,
    /// In order. Shown only where there is room: on a page.
    pub timeline: Vec<TimelineStep>,
}

/// A table. One without rows is not shown.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Section {
    /// May be empty.
    pub title: String,
    pub rows: Vec<Row>,
    /// Over the labels, the subjects and the details, where a table needs a head.
    pub columns: [&'static str; 3],
    /// Its labels are numbers that make up a whole, and may be drawn.
    pub is_split: bool,
}

/// One row of a [`Section`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Row {
    pub tone: Tone,
    /// A word or two: "2 commits", "note".
    pub label: String,
    pub subject: String,
    /// Further lines of the subject.
    pub further: Vec<String>,
    /// Whether the subject is a shell command, whose lines are kept. Any other text is shown on one line.
    pub is_script: bool,
    pub details: Vec<String>,
    /// Commands that deal with this row, each with a verb for its purpose.
    pub commands: Vec<NextStep>,
    /// Lines of code or of output that bear it out. Shown where they can be folded away.
    pub evidence: Vec<Excerpt>,
}

/// Lines from a transcript. They are masked together, since a secret may span several, and cut after that.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Excerpt {
    Prose(String),
    Script(String),
    Output(String),
    /// Lines of which those that were removed and added begin with `-` and `+`.
    Diff(String),
    Change {
        before: String,
        after: String,
    },
}

/// The shape of a piece of text in a document.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextKind {
    Line,
    /// See [`Row::is_script`].
    Script,
    /// Part of an [`Excerpt`].
    Block,
}

/// The mood of a line, which decides its colour.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Good,
    Unsure,
    Bad,
}

/// A command that a report suggests, and its purpose.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NextStep {
    /// Quoted for the shell.
    pub command: String,
    pub purpose: String,
}

impl Document {
    pub fn new(tone: Tone, headline: impl Into<String>) -> Self {
        Self { tone, headline: headline.into(), ..Self::default() }
    }

    pub fn shown_sections(&self) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(|section| !section.rows.is_empty())
    }

    /// Rewrites every piece of text, and joins each subject to its further lines.
    pub fn edit_text(&mut self, rewrite: impl Fn(&mut String, TextKind)) {
        let edit = |text: &mut String| rewrite(text, TextKind::Line);
        // Taken apart in full, so that a new field cannot slip past the redactor.
        let Self { context, tone: _, headline, sections, next, caveats: _, timeline } = self;
        context.iter_mut().chain([headline]).for_each(edit);
        let mut all_rows: Vec<_> = timeline.iter_mut().map(|step| &mut step.moment.row).collect();
        for Section { title, rows, columns: _, is_split: _ } in sections {
            edit(title);
            all_rows.extend(rows);
        }
        let mut all_commands: Vec<_> = next.iter_mut().collect();
        for Row { tone: _, label, subject, further, is_script, details, commands, evidence } in all_rows {
            all_commands.extend(commands);
            rewrite(subject, if *is_script { TextKind::Script } else { TextKind::Line });
            for excerpt in evidence {
                let blocks = match excerpt {
                    Excerpt::Prose(text) | Excerpt::Script(text) | Excerpt::Output(text) | Excerpt::Diff(text) => {
                        vec![text]
                    }
                    Excerpt::Change { before, after } => vec![before, after],
                };
                blocks.into_iter().for_each(|block| rewrite(block, TextKind::Block));
            }
            for mut line in further.drain(..) {
                edit(&mut line);
                *subject = format!("{subject}\n{line}");
            }
            [label].into_iter().chain(details).for_each(edit);
        }
        for NextStep { command, purpose } in all_commands {
            [command, purpose].into_iter().for_each(edit);
        }
    }
}

impl Section {
    pub fn new(title: impl Into<String>, rows: impl IntoIterator<Item = Row>) -> Self {
        Self { title: title.into(), rows: rows.into_iter().collect(), ..Self::default() }
    }

    pub fn headed(self, columns: [&'static str; 3]) -> Self {
        Self { columns, ..self }
    }
}

impl Row {
    pub fn new(tone: Tone, label: impl Into<String>, subject: impl Into<String>) -> Self {
        Self {
            tone,
            label: label.into(),
            subject: subject.into(),
            further: Vec::new(),
            is_script: false,
            details: Vec::new(),
            commands: Vec::new(),
            evidence: Vec::new(),
        }
    }

    pub fn line(mut self, line: impl Into<String>) -> Self {
        self.further.push(line.into());
        self
    }

    pub fn showing(mut self, evidence: Excerpt) -> Self {
        self.evidence.push(evidence);
        self
    }

    pub fn detail(mut self, detail: impl Into<String>) -> Self {
        self.details.push(detail.into());
        self
    }
}

impl NextStep {
    pub fn new(command: impl Into<String>, purpose: impl Into<String>) -> Self {
        Self { command: suggest::runnable(command), purpose: purpose.into() }
    }
}

/// At most `most` of the rows, and then one with this tone and label that counts the others.
pub fn capped(mut rows: impl Iterator<Item = Row>, most: usize, tone: Tone, label: &str) -> Vec<Row> {
    let mut shown: Vec<_> = rows.by_ref().take(most).collect();
    let more = rows.count();
    shown.extend((more > 0).then(|| Row::new(tone, label, format!("{more} more, which --json lists"))));
    shown
}
