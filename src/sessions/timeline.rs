//! A session's edits and runs, as moments of a timeline.

use super::outcome::CommandOutcome;
use crate::activity::Activity;
use crate::agents::session::{Action, Event, Session, WriteKind};
use crate::base::text::{count, excerpt};
use crate::report::{Row, TimelineRow, Tone};

const MAX: usize = 300;

/// The latest ones, and one that stands for those before them.
pub fn moments(activity: &Activity) -> Vec<TimelineRow> {
    let Some(session) = activity.session else { return Vec::new() };
    let is_shown = |(_, event): &(usize, &Event)| match &event.action {
        Action::Write(write) => write.succeeded != Some(false),
        action => matches!(action, Action::Command(_)),
    };
    let events: Vec<_> = session.events.iter().enumerate().filter(is_shown).collect();
    let (earlier, latest) = events.split_at(events.len().saturating_sub(MAX));
    let moment = |event: &Event, row| TimelineRow { time: event.time, line: event.line, row };
    let rest =
        Row::new(Tone::Plain, "earlier", count(earlier.len(), "more edit or command", "more edits and commands"));
    let described =
        latest.iter().filter_map(|&(position, event)| Some(moment(event, row(position, event, session, activity)?)));
    earlier.first().map(|(_, event)| moment(event, rest)).into_iter().chain(described).collect()
}

fn row(position: usize, event: &Event, session: &Session, activity: &Activity) -> Option<Row> {
    match &event.action {
        Action::Command(command) => {
            let (tone, label) = CommandOutcome::at(activity, position).label(command);
            Some(Row::new(tone, label, format!("$ {}", excerpt(command.text.trim().lines().next()?, 160))))
        }
        Action::Write(write) => {
            let path = session.cwd.as_ref().and_then(|cwd| write.path.strip_prefix(cwd).ok()).unwrap_or(&write.path);
            let label = if write.change == WriteKind::Deleted { "deleted" } else { "wrote" };
            Some(Row::new(Tone::Plain, label, path.display().to_string()))
        }
        _ => None,
    }
}
