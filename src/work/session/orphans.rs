//! A session's commits that are on no ref any more, and that nothing has replaced.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;

use super::written::CommandSpans;
use crate::activity::Activity;
use crate::activity::git::subcommand;
use crate::agents::session::{Action, Actor};
use crate::base::disk;
use crate::git::{GitFailure, Repository};
use crate::shell::Call;
use crate::work::landed::has_landed;

/// How many commits are compared with an orphan.
const MAX_SUCCESSORS: &str = "--max-count=500";
const MAX_DESCENDANTS: &str = "--max-count=5";
/// In how many later commits the lines of an orphan are looked for, and for how many of its files.
const MAX_VERSIONS: usize = 5;
const MAX_FILES: usize = 50;
/// A shorter line, such as a closing brace, is found anywhere.
const MIN_LINE_LENGTH: usize = 4;

/// Words with which a user asks for commits to be thrown away.
#[rustfmt::skip]
const DISCARDING: &[&str] = &[
    "undo", "revert", "discard", "drop th", "throw", "scrap", "abandon", "start over", "roll back", "rollback", "get rid",
    "reset to", "reset it", "git reset",
];

/// One entry of HEAD's reflog.
struct HeadMove {
    to: String,
    time: Timestamp,
    /// Such as "commit (amend): Fix the total".
    message: String,
}

/// What tells a commit from its rewritten forms.
struct CommitFacts {
    id: String,
    parents: String,
    authored: String,
    committed: i64,
    subject: String,
}

impl CommitFacts {
    fn is_stash(&self) -> bool {
        self.parents.contains(' ') && (self.subject.starts_with("WIP on ") || self.subject.starts_with("On "))
    }
}

/// The tips among the session's commits that are orphaned in `repository`, unless the user took them back.
pub fn orphaned_commits(repository: &Repository, activity: &Activity) -> Result<Vec<String>, GitFailure> {
    let Some(session) = activity.session else { return Ok(Vec::new()) };
    let steps = || activity.git().commits.before(usize::MAX).filter(|step| !step.failed());
    if steps().next().is_none() {
        return Ok(Vec::new());
    }
    let (moves, spans) = (head_moves(repository)?, CommandSpans::of(session));
    // A quiet commit printed no id, but the reflog has it.
    let logged =
        moves.iter().filter(|step| step.message.starts_with("commit") && spans.contains_second(step.time.as_second()));
    let named = steps().filter_map(|step| step.what.id.as_deref()).chain(logged.map(|step| step.to.as_str()));
    let mut own = existing_commits(repository, named)?;
    // A worktree's reflog goes with it, and then only a search of all objects finds a quiet commit made there.
    if steps().any(|step| step.what.id.is_none() && step.what.folder.as_ref().is_some_and(|it| !it.exists()))
        && session.cwd.as_ref().is_some_and(|cwd| cwd.exists())
    {
        let dangling = dangling_commits(repository)?;
        let found = facts(repository, &["--no-walk", "--stdin"], &dangling)?.into_iter();
        own.extend(
            found
                .filter(|it| dangling.contains(&it.id) && spans.contains_second(it.committed) && !it.is_stash())
                .map(|it| it.id),
        );
    }
    let unreachable = unreachable_among(repository, &own)?;
    let mut orphans = BTreeSet::new();
    for id in own.iter().filter(|id| unreachable.contains(*id)) {
        let made = steps().find(|step| step.what.id.as_ref().is_some_and(|short| id.starts_with(short)));
        let left_at = moves.windows(2).find(|pair| pair[1].to == *id).map(|pair| &pair[0]);
        // Resetting a commit away after the session is the user's own choice.
        let is_reset_later = left_at.is_some_and(|step| {
            step.message.starts_with("reset")
                && !spans.contains_second(step.time.as_second())
                && session.ended.is_some_and(|end| step.time > end)
        });
        let is_taken_back = made.is_some_and(|step| was_discarded_on_request(activity, step.position));
        if !is_reset_later && !is_taken_back && !is_replaced(repository, id, &unreachable, &moves)? {
            orphans.insert(id.clone());
        }
    }
    if orphans.len() < 2 {
        return Ok(Vec::from_iter(orphans));
    }
    repository.git(["merge-base", "--independent"]).args(&orphans).lines()
}

/// Whether a commit that exists is on no ref, and lives on in no other form.
pub fn is_orphaned(repository: &Repository, id: &str) -> Result<bool, GitFailure> {
    let own = existing_commits(repository, [id].into_iter())?;
    let unreachable = unreachable_among(repository, &own)?;
    match own.first().filter(|id| unreachable.contains(*id)) {
        Some(id) => Ok(!is_replaced(repository, id, &unreachable, &head_moves(repository)?)?),
        None => Ok(false),
    }
}

/// Whether the commit made at `position` was rewound, or a later turn dropped commits because the user asked for that.
/// "Delete the branch" is no such request: the user may believe that it was merged.
fn was_discarded_on_request(activity: &Activity, position: usize) -> bool {
    let events = activity.events();
    let asks = |prompt: usize| match &events[prompt].action {
        Action::Message(text) => {
            prompt > position && DISCARDING.iter().any(|words| text.to_lowercase().contains(words))
        }
        _ => false,
    };
    let drops_commits = |call: &Call| {
        subcommand(call).is_some_and(|(verb, args)| {
            matches!(verb, "reset" | "rebase") || verb == "branch" && args.iter().any(|arg| arg == "-D")
        })
    };
    let mut later = events.iter().enumerate().skip(position + 1);
    events[position].is_rewound
        || later.any(|(at, event)| {
            event.command().is_some_and(|command| command.script().calls.iter().any(drops_commits))
                && (event.actor == Actor::User || asks(activity.turn_start(at)))
        })
}

/// Newest first.
fn head_moves(repository: &Repository) -> Result<Vec<HeadMove>, GitFailure> {
    let log = repository.git(["log", "--walk-reflogs", "-2000", "--date=unix", "--format=%H %gd %gs"]);
    let parse = |line: &String| {
        let (to, rest) = line.split_once(' ')?;
        let (selector, message) = rest.split_once("} ")?;
        let time = Timestamp::from_second(selector.rsplit_once('{')?.1.parse().ok()?).ok()?;
        Some(HeadMove { to: to.to_owned(), time, message: message.to_owned() })
    };
    Ok(log.args(["--ignore-missing", "HEAD", "--"]).lines()?.iter().filter_map(parse).collect())
}

fn dangling_commits(repository: &Repository) -> Result<BTreeSet<String>, GitFailure> {
    let lines = repository.git(["fsck", "--connectivity-only", "--dangling", "--no-progress"]).lines()?;
    Ok(lines.iter().filter_map(|line| Some(line.strip_prefix("dangling commit ")?.to_owned())).collect())
}

/// The full ids of those of `ids` that are commits here.
fn existing_commits<'a>(
    repository: &Repository,
    ids: impl Iterator<Item = &'a str>,
) -> Result<BTreeSet<String>, GitFailure> {
    let lines = repository.git(["cat-file", "--batch-check=%(objectname) %(objecttype)"]).input_lines(ids).lines()?;
    Ok(lines.iter().filter_map(|line| Some(line.strip_suffix(" commit")?.to_owned())).collect())
}

/// The commits that `ids` reach, and no branch, tag, stash or worktree does.
fn unreachable_among(repository: &Repository, ids: &BTreeSet<String>) -> Result<BTreeSet<String>, GitFailure> {
    // A tool's checkpoint keeps a commit from the garbage collector, but nobody will push it.
    let hidden = crate::work::tool_refs().map(|prefix| format!("--exclude={prefix}*"));
    let walk = repository.git(["rev-list", "--stdin", "--not"]).args(hidden).args(["--all"]);
    Ok(walk.input_lines(ids).lines()?.into_iter().collect())
}

/// Whether the commit was amended, rebased, picked, squashed, or reset and made again.
fn is_replaced(
    repository: &Repository,
    id: &str,
    unreachable: &BTreeSet<String>,
    moves: &[HeadMove],
) -> Result<bool, GitFailure> {
    let Some(orphan) = facts(repository, &["--no-walk", id], &BTreeSet::new())?.pop() else { return Ok(false) };
    let added = AddedLines::of(repository, id)?;
    if added.paths.is_empty() {
        return Ok(true);
    }
    let since = format!("--max-age={}", orphan.committed);
    let later = facts(repository, &["--all", MAX_SUCCESSORS, &since, "--stdin"], unreachable)?;
    // A rewritten commit keeps two of these three. An orphan counts as a successor only if HEAD went on to it.
    let position = |id: &str| moves.iter().rposition(|step| step.to == id);
    for other in later.iter().filter(|other| other.id != id) {
        let is_later = !unreachable.contains(&other.id)
            || position(&other.id).zip(position(id)).is_some_and(|(new, old)| new < old);
        let is_redone = other.authored != orphan.authored;
        let kept = [!is_redone, other.subject == orphan.subject, other.parents == orphan.parents];
        if !is_later || kept.iter().filter(|is_kept| **is_kept).count() < 2 || other.parents.contains(id) {
            continue;
        }
        let paths = AddedLines::of(repository, &other.id)?.paths;
        if paths.is_superset(&added.paths) || !is_redone && !paths.is_disjoint(&added.paths) {
            return Ok(true);
        }
    }
    let tips: BTreeSet<_> =
        repository.refs()?.into_iter().filter_map(|found| found.commit).chain(repository.head()?.commit).collect();
    // A branch that was squashed takes its earlier commits along.
    let since = moves.iter().filter(|step| step.time.as_second() >= orphan.committed);
    let visited: BTreeSet<_> = since.map(|step| &step.to).chain(unreachable).collect();
    let walk = repository.git(["rev-list", "--ancestry-path", MAX_DESCENDANTS, "--stdin"]);
    let descendants = walk.input_range(&visited, [id]).lines()?;
    let mut ends = descendants.iter().map(String::as_str).chain([id]);
    if ends.any(|end| has_landed(repository, &|args| repository.git(args), end, &tips)) {
        return Ok(true);
    }
    // After a soft reset or a fixup only the content tells, and it may have been worked on since.
    let is_rewrite = |step: &HeadMove| {
        step.time.as_second() >= orphan.committed
            && ["reset", "rebase", "pull --rebase", "commit (amend)"].iter().any(|verb| step.message.starts_with(verb))
    };
    Ok(moves.iter().any(is_rewrite)
        && added.are_mostly_present(repository, later.iter().rev().filter(|it| !unreachable.contains(&it.id))))
}

fn facts(repository: &Repository, walk: &[&str], tips: &BTreeSet<String>) -> Result<Vec<CommitFacts>, GitFailure> {
    let log = repository.git(["log", "--format=%H%x00%P%x00%at%x00%ct%x00%s"]).args(walk).args(["--"]);
    let parse = |line: &String| {
        let [id, parents, authored, committed, subject] = line.split('\0').collect::<Vec<_>>()[..] else { return None };
        let [id, parents, authored, subject] = [id, parents, authored, subject].map(str::to_owned);
        Some(CommitFacts { id, parents, authored, committed: committed.parse().ok()?, subject })
    };
    Ok(log.input_lines(tips).lines()?.iter().filter_map(parse).collect())
}

/// The files that a commit changed, and the lines that it put into them.
struct AddedLines {
    paths: HashSet<String>,
    lines: Vec<(String, String)>,
}

impl AddedLines {
    fn of(repository: &Repository, id: &str) -> Result<Self, GitFailure> {
        let diff = |format: &[&str]| {
            let git = repository.git([
                "diff-tree",
                "-r",
                "--root",
                "--cc",
                "--no-commit-id",
                "--no-ext-diff",
                "--no-textconv",
            ]);
            git.setting("core.quotePath", "false").args(format).args([id]).lines()
        };
        let (mut lines, mut path) = (Vec::new(), String::new());
        for line in diff(&["--patch", "--unified=0"])? {
            if let Some(name) = line.strip_prefix("+++ b/") {
                name.trim_end_matches('\t').clone_into(&mut path);
            } else if let Some(text) = line.strip_prefix('+').map(str::trim)
                && text.len() >= MIN_LINE_LENGTH
                && !line.starts_with("+++ ")
            {
                lines.push((path.clone(), text.to_owned()));
            }
        }
        Ok(Self { paths: diff(&["--name-only"])?.into_iter().collect(), lines })
    }

    /// Whether each file has more than half of its lines, in the worktree or in one of the first `later` commits.
    fn are_mostly_present<'a>(&self, repository: &Repository, later: impl Iterator<Item = &'a CommitFacts>) -> bool {
        let later: Vec<_> = later.take(MAX_VERSIONS).collect();
        let is_present = |lines: &[(String, String)]| {
            let path = &lines[0].0;
            let on_disk = disk::read_text(&repository.root().join(path)).ok().flatten();
            let committed = later
                .iter()
                .filter_map(|it| repository.git(["cat-file", "blob", &format!("{}:{path}", it.id)]).text().ok());
            on_disk.into_iter().chain(committed).any(|text| {
                let now: HashSet<_> = text.lines().map(str::trim).collect();
                2 * lines.iter().filter(|(_, line)| now.contains(line.as_str())).count() > lines.len()
            })
        };
        if self.lines.is_empty() {
            return self.paths.iter().all(|path| repository.root().join(path).exists());
        }
        self.lines.chunk_by(|(one, _), (other, _)| one == other).take(MAX_FILES).all(is_present)
    }
}
