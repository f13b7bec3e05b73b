//! `afterrun secrets`.

use super::console::{Console, FormatOrSarif, ReportOptions};
use super::search::{SearchArgs, checked_fingerprints};
use crate::base::error::Result;
use crate::base::host::Host;
use crate::report::Outcome;
use crate::secrets::{self, MarkStatus, SecretsReport};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub search: SearchArgs,
    #[command(flatten)]
    report: ReportOptions<FormatOrSarif>,
    #[command(flatten, next_help_heading = "Marking, which stops a secret from failing the exit status")]
    mark: MarkArgs,
}

#[derive(clap::Args)]
#[group(multiple = false, conflicts_with = "SearchArgs")]
struct MarkArgs {
    /// Mark secrets as revoked
    #[arg(long, value_name = "FINGERPRINT", num_args = 1.., value_delimiter = ',')]
    revoked: Vec<String>,
    /// Mark false alarms
    #[arg(long, value_name = "FINGERPRINT", num_args = 1.., value_delimiter = ',')]
    not_a_secret: Vec<String>,
    /// Take marks away again
    #[arg(long, value_name = "FINGERPRINT", num_args = 1.., value_delimiter = ',')]
    unmark: Vec<String>,
}

pub fn run(args: &Args, host: &Host, console: &mut Console) -> Result<Outcome> {
    let MarkArgs { revoked, not_a_secret, unmark } = &args.mark;
    let marks = [(revoked, MarkStatus::Revoked), (not_a_secret, MarkStatus::NotASecret), (unmark, MarkStatus::Open)];
    if let Some((fingerprints, status)) = marks.into_iter().find(|(fingerprints, _)| !fingerprints.is_empty()) {
        let options = args.report.without_sarif("a mark")?;
        return console.report(&secrets::mark(host, &checked_fingerprints(fingerprints)?, status)?, options);
    }
    let scope = args.search.scope(host)?;
    let inventory = args.search.searcher(host, None)?.search(scope, None, console);
    console.annotated(&SecretsReport::of(&inventory, host)?, args.report)
}
