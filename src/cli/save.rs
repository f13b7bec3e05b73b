//! `afterrun save`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::console::{Consent, Console, Decision, ReportOptions};
use super::search::SearchArgs;
use super::{scrub, session_choice};
use crate::activity::{Activity, Machine};
use crate::agents::session::Session;
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::path::PathExt;
use crate::base::temporary;
use crate::base::text::some_of;
use crate::git::{GitFailure, Remote, Repository};
use crate::report::Outcome;
use crate::rescue::bundle;
use crate::rescue::save::{self, Disclosure, HistoryExtent, KnownSecrets, PreparedPush, SaveReport, SaveRequest};
use crate::rescue::stored::KeptRescues;
use crate::settings::Settings;
use crate::work::session::SessionScope;

/// The options that only a new rescue has.
const SAVING: [&str; 8] = ["output", "push", "all", "full", "thin", "include", "with_session", "session"];

#[derive(clap::Args)]
pub struct Args {
    /// Where to write the bundle; - streams it [default: the state folder]
    #[arg(long, short, value_name = "FILE", conflicts_with = "push")]
    output: Option<PathBuf>,
    /// Send it to a new ref on a remote instead [default: origin]
    #[arg(long, value_name = "REMOTE")]
    push: Option<Option<String>>,
    /// With --push: also other branches, stashes, worktrees and ignored repositories
    #[arg(long)]
    all: bool,
    /// With --push: use a new branch, for a remote that takes no other refs
    #[arg(long, requires = "push")]
    as_branch: bool,
    /// With --push: also publish secrets, files that usually hold them, and archives
    #[arg(long, requires = "push")]
    allow_secrets: bool,
    /// With --push: give up after this long [default: 30, and more for a large rescue]
    #[arg(long, value_name = "SECONDS", requires = "push", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: Option<u64>,
    /// Ask no remote, and leave out none of the history
    #[arg(long, conflicts_with = "push")]
    full: bool,
    /// Leave out what a remote's default branch and tags have, even if that is little
    #[arg(long, conflicts_with_all = ["push", "full"])]
    thin: bool,
    /// Add an ignored or outside file or folder
    #[arg(long, value_name = "PATH")]
    include: Vec<PathBuf>,
    /// Add a scrubbed copy of the session's transcript
    #[arg(long)]
    with_session: bool,
    /// A session id, a unique prefix of one, or a transcript file [default: the latest here]
    #[arg(long, value_name = "S")]
    session: Option<String>,
    /// Leave out, and name, any uncommitted file that is larger
    #[arg(long, value_name = "MIB", default_value_t = 100)]
    max_file_size: u64,
    /// Save nothing, and list the rescues in the state folder and on the remotes
    #[arg(long, conflicts_with_all = SAVING, conflicts_with = "prune")]
    list: bool,
    /// Save nothing, and remove the rescues that are not the only copy of anything, or else those named
    #[arg(long, value_name = "NAME", num_args = 0.., conflicts_with_all = SAVING)]
    prune: Option<Vec<String>>,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    report: ReportOptions,
}

pub fn run(args: &Args, host: &Host, console: &mut Console) -> Result<Outcome> {
    temporary::clear_leftovers(&host.temp_dir());
    let found = Repository::discover(host, host.cwd())?;
    if args.list || args.prune.is_some() {
        return list_or_prune(args, host, found.as_ref(), console);
    }
    let is_streamed = args.output.as_deref() == Some(Path::new("-"));
    if is_streamed {
        console.reserve_standard_output()?;
    }
    let session = session_choice::read(args.session.as_deref(), host, found.as_ref(), console)?.session;
    let tasks = Settings::of(host)?.tasks;
    let scope = SessionScope::of(&Activity::of(session.as_ref(), &tasks), &Machine::new(host, found.as_ref(), true));
    let (is_plain_folder, [scratch, carrier]) = (found.is_none(), [host.scratch_dir()?, host.scratch_dir()?]);
    let has_work = !scope.loose_files.is_empty() || !scope.other_repositories.is_empty() || !args.include.is_empty();
    let repository = match found {
        Some(repository) => repository,
        None if has_work && args.push.is_none() => save::stand_in(host, carrier.path())?,
        None if has_work => Repository::require(host, host.cwd(), "leave out --push to write a file")?,
        None => Repository::require(host, host.cwd(), "run `git init` first, or use tar")?,
    };
    let mut request = SaveRequest { is_plain_folder, ..request(args, &repository, scope)? };
    offer_more(args, &mut request, console);
    if args.with_session {
        let missing = || Error::new("no session has worked here", "name one with --session");
        request.session_files =
            scrub::clean_copies(session.as_ref().ok_or_else(missing)?, scratch.path(), host, console)?;
    }
    if let Some(name) = &args.push {
        return push(args, &mut request, session.as_ref(), &save::target(&repository, name.as_deref())?, console);
    }
    let report = if is_streamed {
        with_bar(console, |progress| save::to_stream(&request, progress, |file| console.stream(file)))?
    } else {
        write(args, &request, console)?
    };
    console.report(&report, args.report)
}

fn request<'a>(args: &Args, repository: &'a Repository, scope: SessionScope) -> Result<SaveRequest<'a>> {
    let cwd = repository.host().cwd();
    let real = |path: &PathBuf| cwd.join(path).real().map_err(|error| Error::io("read", path, &error));
    Ok(SaveRequest {
        repository,
        is_plain_folder: false,
        extent: match (args.full, args.thin) {
            (true, _) => HistoryExtent::Whole,
            (_, true) => HistoryExtent::Thin,
            _ => HistoryExtent::WholeUnlessLarge,
        },
        max_file_bytes: args.max_file_size.saturating_mul(1 << 20),
        includes: args.include.iter().map(real).collect::<Result<_>>()?,
        scope,
        session_files: Vec::new(),
    })
}

/// Settles which of the files that git does not carry are included.
fn offer_more(args: &Args, request: &mut SaveRequest, console: &Console) {
    if args.push.is_none() {
        request.include_loose_files();
    }
    let offered = request.offered_names();
    let question = format!("The session also wrote {}. Include that?", some_of(&offered));
    if !args.consent.yes && !offered.is_empty() && console.ask(&question) {
        request.includes.extend(request.offered());
    }
    request.forget_included_loose_files();
}

fn list_or_prune(args: &Args, host: &Host, repository: Option<&Repository>, console: &Console) -> Result<Outcome> {
    let mut kept = KeptRescues::find(host, repository)?;
    let Some(names) = &args.prune else { return console.report(&kept.report, args.report) };
    if kept.choose_for_removal(names)? {
        if let Decision::Stop(outcome) = console.confirm(&kept.report, "Remove them?", args.consent, args.report)? {
            return Ok(outcome);
        }
        kept.remove_chosen();
    }
    console.report(&kept.report, args.report)
}

/// The bar is wiped before anything else is shown.
fn with_bar<T>(console: &Console, job: impl FnOnce(&dyn Fn(u64, u64)) -> T) -> T {
    let bar = console.progress("Saving");
    job(&|done, total| bar.set(done, total))
}

fn write(args: &Args, request: &SaveRequest, console: &Console) -> Result<SaveReport> {
    let chosen = args.output.as_ref().map(|path| request.repository.host().cwd().join(path));
    if let Some(path) = &chosen {
        require_free(path, args.consent, console)?;
    }
    with_bar(console, |progress| save::to_file(request, chosen.as_deref(), progress))
}

fn require_free(path: &Path, consent: Consent, console: &Console) -> Result<()> {
    let (cause, next_step) = match path.symlink_metadata() {
        Err(_) => return Ok(()),
        Ok(found) if !found.is_file() => ("is not a regular file", "name a file, or stream it with -o -"),
        Ok(found) if found.len() == 0 => return Ok(()),
        Ok(_) if !bundle::is_bundle(path) => ("exists and is no bundle", "choose another name"),
        Ok(_) if consent.yes || console.ask(&format!("Replace {}?", path.display())) => return Ok(()),
        Ok(_) => ("exists", "choose another name, or add --yes to replace it"),
    };
    Err(Error::new(format!("{} {cause}", path.display()), next_step))
}

fn push(
    args: &Args,
    request: &mut SaveRequest,
    session: Option<&Session>,
    remote: &Remote,
    console: &mut Console,
) -> Result<Outcome> {
    let write_instead = |request: &mut SaveRequest, failure: &GitFailure, may_take_branch, console: &Console| {
        request.include_loose_files();
        let report = write(args, request, console)?.instead_of_push(&remote.name, failure, may_take_branch);
        console.report(&report, args.report)
    };
    if let Some(failure) = save::silence_of(request.repository, remote) {
        return write_instead(request, failure, false, console);
    }
    let disclosure = Disclosure { is_everything: args.all, allows_secrets: args.allow_secrets };
    let searcher = SearchArgs::default().searcher(request.repository.host(), None)?;
    let known = KnownSecrets::gather(request, session, searcher, console)?;
    let mut push = with_bar(console, |progress| {
        PreparedPush::prepare(request, remote, disclosure, known, args.as_branch, progress)
    })?;
    push.secrets().for_each(|finding| console.redactor.learn_secret(finding.rule, &finding.secret));
    if push.is_refused() {
        return console.report(&push.plan, args.report);
    }
    if let Decision::Stop(outcome) = console.confirm(&push.plan, "Push it?", args.consent, args.report)? {
        return Ok(outcome);
    }
    let timeout = args.timeout.map(Duration::from_secs);
    let mut sent = push.send(timeout);
    let may_take_branch = matches!(sent, Err(GitFailure::Exited { .. })) && !args.as_branch;
    let question = format!("{} refused {}. Push it as a new branch, which may start CI?", remote.name, push.ref_name);
    if may_take_branch && !args.consent.yes && console.ask(&question) {
        push.turn_into_branch();
        sent = push.send(timeout);
    }
    match sent {
        Ok(()) => console.report(&push.record(&request.scope)?, args.report),
        Err(failure) => write_instead(request, &failure, may_take_branch, console),
    }
}
