//! `afterrun exposure`.

use std::path::PathBuf;

use super::console::{Consent, Console, Decision, FormatOrSarif, ReportOptions};
use super::search::SearchArgs;
use crate::base::error::{Error, Result};
use crate::base::host::Host;
use crate::base::path::PathExt;
use crate::exposure::{self, Approvals, ExposureReport, Fix};
use crate::hooks::Installation;
use crate::report::Outcome;
use crate::secrets::SecretsReport;

#[derive(clap::Args)]
pub struct Args {
    /// A skill, plugin or file to look at before installing it [default: all that is installed]
    #[arg(value_name = "PATH", conflicts_with_all = ["fix", "undo"])]
    paths: Vec<PathBuf>,
    /// List every extension, and not only those that read history
    #[arg(long)]
    all: bool,
    /// Accept an extension for as long as its content has this hash
    #[arg(long, value_name = "HASH", conflicts_with_all = ["fix", "undo"])]
    approve: Vec<String>,
    /// Undo --approve, by hash or name
    #[arg(long, value_name = "HASH", conflicts_with_all = ["fix", "undo"])]
    unapprove: Vec<String>,
    /// Set private modes, backup exclusions, ignore entries and deny rules
    #[arg(long)]
    fix: bool,
    /// With --fix: also turn on the clients' sandboxes
    #[arg(long, requires = "fix")]
    sandbox: bool,
    /// Revert all that --fix has done
    #[arg(long)]
    undo: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    report: ReportOptions<FormatOrSarif>,
}

pub fn run(args: &Args, host: &Host, console: &mut Console) -> Result<Outcome> {
    if args.fix || args.undo {
        return fix(args, host, console);
    }
    let existing = |path: &PathBuf| host.cwd().join(path).real().map_err(|error| Error::io("read", path, &error));
    let paths = args.paths.iter().map(existing).collect::<Result<Vec<_>>>()?;
    let mut listing = if paths.is_empty() { exposure::installed(host) } else { exposure::under(host, &paths) };
    Approvals::apply(host, &mut listing.extensions, &args.approve, &args.unapprove)?;
    if !paths.is_empty() {
        return console.annotated(&ExposureReport::new(listing, Vec::new(), None, args.all), args.report);
    }
    let (stores, gaps) = exposure::stores(host);
    listing.gaps.extend(gaps);
    let search = SearchArgs::default();
    let scope = search.scope(host)?;
    let secrets = SecretsReport::of(&search.searcher(host, None)?.search(scope, None, console), host)?;
    let unread = secrets.coverage.unreadable.iter().map(|gap| format!("its secrets: {} {}", gap.path, gap.reason));
    listing.gaps.extend(unread);
    console.annotated(&ExposureReport::new(listing, stores, Some(secrets.open().count()), args.all), args.report)
}

fn fix(args: &Args, host: &Host, console: &Console) -> Result<Outcome> {
    let options = args.report.without_sarif("a fix")?;
    let mut fix = if args.undo { Fix::plan_undo(host)? } else { Fix::plan(host, args.sandbox) };
    if fix.has_work() {
        if let Decision::Stop(outcome) = console.confirm_unless_yes(&fix, args.consent, options)? {
            return Ok(outcome);
        }
        fix = fix.carry_out(host, &Installation::edits_in_force(host))?;
    }
    let outcome = console.report(&fix, options)?;
    fix.failure().map_or(Ok(outcome), Err)
}
