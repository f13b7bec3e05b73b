//! Turns that the user took back. They stay among the events, since they did happen.

use std::ops::Range;

use foldhash::HashMap;

use super::SessionBuilder;
use crate::agents::session::{Actor, Event};

impl SessionBuilder<'_> {
    /// The place of the next event, for a rewind to go back to.
    pub fn position(&self) -> usize {
        self.session.events.len()
    }

    /// Marks every event from `position` on as taken back.
    pub fn rewind_to(&mut self, position: usize) {
        self.set_rewound(position..self.position(), true);
    }

    fn set_rewound(&mut self, positions: Range<usize>, is_rewound: bool) {
        for event in self.session.events.get_mut(positions).unwrap_or_default() {
            event.is_rewound = is_rewound;
        }
    }
}

/// A subagent's steps lie in another thread, and go with the step of the main thread that they follow.
pub(super) fn spread_to_subagents(events: &mut [Event]) {
    let mut is_rewound = false;
    for event in events {
        match event.actor {
            Actor::User | Actor::Agent => is_rewound = event.is_rewound,
            Actor::Subagent => event.is_rewound |= is_rewound,
            Actor::Client => {}
        }
    }
}

/// The turns of a transcript whose records each name their parent. Only a prompt can begin a branch here, so the
/// forks that parallel calls and retries make within a turn are no rewinds. Neither is a record without a known
/// parent, as after compaction.
#[derive(Default)]
pub struct TurnTree {
    records: HashMap<String, TreePlace>,
    turns: Vec<TreeTurn>,
    latest: TreePlace,
}

#[derive(Default, Clone, Copy, PartialEq)]
struct TreePlace {
    turn: Option<usize>,
    /// The nearest reply of the agent's at or above it, by its number among the records.
    reply: Option<usize>,
}

struct TreeTurn {
    parent: TreePlace,
    start: usize,
    is_rewound: bool,
}

impl TurnTree {
    /// Takes a record of the main thread that has just been read. Its events begin at `start`.
    pub fn add(&mut self, builder: &mut SessionBuilder, id: &str, parent: &str, start: usize) {
        let actors = || builder.session.events.iter().skip(start).map(|event| event.actor);
        let (is_prompt, is_reply) = (actors().any(|it| it == Actor::User), actors().any(|it| it == Actor::Agent));
        let mut place = self.records.get(parent).copied().unwrap_or(self.latest);
        if is_prompt {
            for turn in self.abandoned_by(place) {
                self.set_rewound(builder, turn, true, start);
            }
            self.turns.push(TreeTurn { parent: place, start, is_rewound: false });
            place.turn = Some(self.turns.len() - 1);
        }
        if is_reply {
            place.reply = Some(self.records.len());
        }
        if is_prompt || is_reply {
            // A branch that goes on was not taken back, as when two clients share a session.
            let mut turn = if is_prompt { place.turn.and_then(|it| self.turns[it].parent.turn) } else { place.turn };
            while let Some(index) = turn.filter(|&index| self.turns[index].is_rewound) {
                self.set_rewound(builder, index, false, start);
                turn = self.turns[index].parent.turn;
            }
            self.latest = place;
        }
        if !id.is_empty() {
            self.records.insert(id.to_owned(), place);
        }
    }

    /// The turns that a prompt at `place` takes back: from the one that began at the same place to the latest.
    fn abandoned_by(&self, place: TreePlace) -> Vec<usize> {
        let (mut abandoned, mut turn) = (Vec::new(), self.latest.turn);
        while turn > place.turn
            && let Some(index) = turn
        {
            abandoned.push(index);
            if self.turns[index].parent == place {
                return abandoned;
            }
            turn = self.turns[index].parent.turn;
        }
        Vec::new()
    }

    fn set_rewound(&mut self, builder: &mut SessionBuilder, turn: usize, is_rewound: bool, now: usize) {
        self.turns[turn].is_rewound = is_rewound;
        let end = self.turns.get(turn + 1).map_or(now, |next| next.start);
        builder.set_rewound(self.turns[turn].start..end, is_rewound);
    }
}
