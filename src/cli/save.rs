//! `afterrun save`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::console::{Consent, Console, Decision, ReportOptions};
use super::{scrub, session_choice};
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::text::some_of;
use crate::git::{GitFailure, Remote, Repository};
use crate::report::Outcome;
use crate::rescue::bundle;
use crate::rescue::save::{self, CurrentWork, Disclosure, PreparedPush, SaveReport, SaveRequest};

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
    /// With --push: go ahead although the content holds a secret
    #[arg(long, requires = "push")]
    allow_secrets: bool,
    /// With --push: give up after this long [default: 30, and more for a large rescue]
    #[arg(long, value_name = "SECONDS", requires = "push", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: Option<u64>,
    /// Ask no remote, and leave out none of the history
    #[arg(long, conflicts_with = "push")]
    full: bool,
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
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    report: ReportOptions,
}

pub fn run(args: &Args, host: &Host, console: &mut Console) -> Result<Outcome> {
    let repository = Repository::require(host, host.cwd(), "run `git init` first, or use tar")?;
    let is_streamed = args.output.as_deref() == Some(Path::new("-"));
    if is_streamed {
        console.reserve_standard_output()?;
    }
    let scratch = host.scratch_dir()?;
    let request = request(args, &repository, scratch.path(), console)?;
    if let Some(name) = &args.push {
        return push(args, &request, &save::target(&repository, name.as_deref())?, console);
    }
    let report = if is_streamed {
        with_bar(console, |progress| save::to_stream(&request, progress, |file| console.stream(file)))?
    } else {
        write(args, &request, console)?
    };
    console.report(&report, args.report)
}

/// The scrubbed copies of a session are made in `scratch`.
fn request<'a>(
    args: &Args,
    repository: &'a Repository,
    scratch: &Path,
    console: &mut Console,
) -> Result<SaveRequest<'a>> {
    let host = repository.host();
    let session = session_choice::read(args.session.as_deref(), host, Some(repository), console)?.session;
    let real = |path: &PathBuf| host.cwd().join(path).canonicalize().map_err(|error| Error::io("read", path, &error));
    let mut request = SaveRequest {
        repository,
        is_full: args.full,
        max_file_bytes: args.max_file_size.saturating_mul(1 << 20),
        includes: args.include.iter().map(real).collect::<Result<_>>()?,
        current: session.as_ref().map(|session| CurrentWork::of(session, repository)).unwrap_or_default(),
        session_files: Vec::new(),
    };
    let offered = request.offered_names();
    let question = format!("The session also wrote {}. Include that?", some_of(&offered));
    if !args.consent.yes && !offered.is_empty() && console.ask(&question) {
        request.includes.extend(request.offered());
    }
    if args.with_session {
        let session = session.ok_or_else(|| Error::new("no session has worked here", "name one with --session"))?;
        request.session_files = scrub::clean_copies(&session, scratch, host, console)?;
    }
    Ok(request)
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

fn push(args: &Args, request: &SaveRequest, remote: &Remote, console: &mut Console) -> Result<Outcome> {
    let write_instead = |failure: &GitFailure, may_take_branch, console: &Console| {
        let report = write(args, request, console)?.instead_of_push(&remote.name, failure, may_take_branch);
        console.report(&report, args.report)
    };
    if let Some(failure) = save::silence_of(request.repository, remote) {
        return write_instead(failure, false, console);
    }
    let disclosure = Disclosure { is_everything: args.all, allows_secrets: args.allow_secrets };
    let mut push =
        with_bar(console, |progress| PreparedPush::prepare(request, remote, disclosure, args.as_branch, progress))?;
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
        Ok(()) => console.report(&push.record()?, args.report),
        Err(failure) => write_instead(&failure, may_take_branch, console),
    }
}
