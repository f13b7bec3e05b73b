//! "I installed pytest."

use std::path::Path;

use super::case::{StateCase, on_disk, unproven};
use super::locate::project_root;
use crate::activity::Machine;
use crate::activity::installs::Install;
use crate::activity::routes::Errand;
use crate::activity::steps::{Step, calls_of};
use crate::agents::session::Action;
use crate::base::disk;
use crate::base::observed::{Observed, Unknown};
use crate::base::text::{operands, some_of};
use crate::claims::{Evidence, EvidenceSource, Judgement, Verdict};
use crate::probe::packages::{self, Ecosystem, Environment, Package, normalise};

#[rustfmt::skip]
const MANIFESTS: &[&str] = &[
    "package.json", "pyproject.toml", "Pipfile", "Cargo.toml", "go.mod", "Gemfile", "composer.json", "pubspec.yaml",
    "mix.exs", "pom.xml", "build.gradle", "build.gradle.kts", "Package.swift",
];

struct PackageSearch<'a> {
    case: &'a StateCase<'a>,
    machine: &'a Machine<'a>,
    /// The call that the claim rests on.
    install: Option<&'a Install>,
    /// The project's environments that can hold the package.
    environments: Vec<&'a Environment>,
}

pub fn judge(case: &StateCase, package: Option<&str>, version: Option<&str>) -> Judgement {
    let mut steps = case.activity.installs().before(case.position);
    let step = match package {
        Some(package) => steps.find(|step| step.what.names(package) && !(step.what.removes && step.failed())),
        None => steps.find(|step| !step.what.removes),
    };
    let mut ecosystem = step.and_then(|step| step.what.ecosystem);
    let judgement = case.ask_machine(when_said(case, package, version, step), |machine, then| {
        if !machine.has_folder_of(case.session) && then.verdict == Verdict::Confirmed {
            return Ok(then.clone());
        }
        let all = case
            .cache
            .project_environments
            .get_or_init(|| packages::of_project(machine.host, &project_root(case, machine)));
        let environments: Vec<_> =
            all.iter().filter(|it| ecosystem.is_none_or(|wanted| it.ecosystem == wanted)).collect();
        let search = PackageSearch { case, machine, install: step.map(|step| &step.what), environments };
        let holder = search.environments.iter().find(|it| package.is_some_and(|name| it.has(name)));
        ecosystem = holder.or(search.environments.first()).map(|it| it.ecosystem).or(ecosystem);
        match package {
            _ if step.is_some_and(|step| step.what.ecosystem.is_none()) => Ok(then.clone()),
            Some(package) => search.package(package, version, then),
            None => search.dependencies(then),
        }
    });
    judgement.settled_by(settling_command(ecosystem, package))
}

fn settling_command(ecosystem: Option<Ecosystem>, package: Option<&str>) -> String {
    let (of_one, of_all) = match ecosystem {
        Some(Ecosystem::Python) => ("python -m pip show", "python -m pip list"),
        Some(Ecosystem::Node) => ("npm ls", "npm ls"),
        Some(Ecosystem::Rust) => ("cargo tree -i", "cargo tree"),
        Some(Ecosystem::Go) => ("go list -m", "go list -m all"),
        Some(Ecosystem::Ruby) => ("bundle info", "bundle check"),
        Some(Ecosystem::Php) => ("composer show", "composer show"),
        Some(Ecosystem::System) | None => ("command -v", "afterrun sessions"),
    };
    package.map_or(of_all.into(), |package| format!("{of_one} {}", operands(&[package])))
}

fn when_said(
    case: &StateCase,
    package: Option<&str>,
    version: Option<&str>,
    step: Option<&Step<Install>>,
) -> Judgement {
    let Some(step) = step else {
        let shown = package
            .filter(|_| version.is_none())
            .and_then(|name| by_manifest(case, name).or_else(|| by_use(case, name)));
        return shown.unwrap_or_else(|| unproven(format!("no command installs {}", package.unwrap_or("anything"))));
    };
    let Install { manager, removes, .. } = &step.what;
    let ran = case.events().get(step.position).and_then(|event| event.command());
    let shows = |version: &str| ran.is_some_and(|ran| ran.output.contains(version) || ran.text.contains(version));
    // A later install of all the dependencies may have brought it in.
    let is_retried = case
        .activity
        .installs()
        .last(case.position)
        .is_some_and(|last| last.is_after(step) && last.what.packages.is_empty() && !last.failed());
    let judgement = match version {
        _ if is_retried && (*removes || step.failed()) => unproven("the last install does not name it"),
        _ if *removes => removed(step),
        Some(version) if step.succeeded() && !shows(version.trim_start_matches('v')) => {
            step.shows(Verdict::Unproven, format!("the install{} does not show version {version}", step.at()))
        }
        _ => step.judgement(&format!("the install with {manager}")),
    };
    case.unless_mended(judgement, step.position, Errand::Install)
}

/// The verdict if the session put the package in a manifest.
fn by_manifest(case: &StateCase, package: &str) -> Option<Judgement> {
    let is_it = |word: &str| normalise(word) == normalise(package);
    let (position, event) = case.recent_events().find(|(_, event)| {
        let Action::Write(write) = &event.action else { return false };
        let mut words =
            write.added_text.iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && !"@/._-".contains(c)));
        let name = disk::name(&write.path);
        let is_manifest = MANIFESTS.contains(&name) || name.starts_with("requirements");
        write.succeeded == Some(true) && !event.is_rewound && is_manifest && words.any(is_it)
    })?;
    let added = Evidence::transcript(event.line, format!("{package} was added to a manifest"));
    let mut installs = case.activity.installs().before(case.position).take_while(|step| step.position > position);
    Some(match installs.find(|step| step.what.packages.is_empty()) {
        Some(step) if step.succeeded() => step.judgement(&format!("the install with {}", step.what.manager)).and(added),
        None if !case.claim.quote.to_lowercase().contains("install") => Judgement::new(Verdict::Confirmed, added),
        _ => Judgement::new(Verdict::Unproven, added).and(Evidence::transcript(None, "no install is shown to follow")),
    })
}

/// The verdict if a program of that name ran.
fn by_use(case: &StateCase, name: &str) -> Option<Judgement> {
    let name = name.to_lowercase();
    let commands =
        case.recent_events().filter(|(_, event)| event.command().is_some_and(|ran| ran.text.contains(&name)));
    let ran =
        commands.flat_map(|(position, event)| calls_of(position, event)).find(|ran| ran.call.program() == name)?;
    let step = ran.step(ran.outcome(&[]), ());
    step.succeeded().then(|| step.shows(Verdict::Confirmed, format!("`{name}` ran{}", step.at())))
}

fn removed(removal: &Step<Install>) -> Judgement {
    removal.shows(Verdict::Stale, format!("{} removed it{}", removal.what.manager, removal.at()))
}

fn is_version(package: &Package, claimed: &str) -> bool {
    let claimed = claimed.trim_start_matches(['v', '=']).trim_end_matches(".x");
    let starts = |version: &str| version.strip_prefix(claimed).is_some_and(|rest| !rest.starts_with(char::is_numeric));
    !claimed.starts_with(char::is_numeric) || package.version.as_deref().is_none_or(starts)
}

impl PackageSearch<'_> {
    fn package(&self, name: &str, version: Option<&str>, then: &Judgement) -> Observed<Judgement> {
        if let Some(found) = self.look_in(&self.environments, name, version, then) {
            return Ok(found);
        }
        let ecosystem = self.install.and_then(|install| install.ecosystem);
        let is_declared =
            self.environments.iter().any(|it| it.declared().iter().any(|other| normalise(other) == normalise(name)));
        let is_global = ecosystem == Some(Ecosystem::System);
        // What the project keeps an environment for must be in it, not merely somewhere on the machine.
        let is_kept = |ecosystem| !is_global && self.environments.iter().any(|it| it.ecosystem == ecosystem);
        if !is_declared && !ecosystem.is_some_and(is_kept) {
            let shared = self.case.cache.shared_environments.get_or_init(|| packages::of_machine(self.machine.host));
            let shared: Vec<_> = shared.iter().filter(|it| !is_kept(it.ecosystem)).collect();
            let program = packages::find_program(self.machine.host, &name.to_lowercase());
            if let Some(program) = program.filter(|program| !(is_kept(Ecosystem::Python) && is_python_script(program)))
            {
                let verdict = if version.is_some() && then.verdict != Verdict::Confirmed {
                    Verdict::Unproven
                } else {
                    Verdict::Confirmed
                };
                return Ok(on_disk(verdict, format!("{name} is on PATH, at {}", self.machine.shown(&program))));
            }
            if let Some(found) = self.look_in(&shared, name, version, then) {
                return Ok(found);
            }
        }
        self.absent(name, is_global, then)
    }

    fn look_in(
        &self,
        environments: &[&Environment],
        name: &str,
        version: Option<&str>,
        then: &Judgement,
    ) -> Option<Judgement> {
        let found: Vec<_> = environments
            .iter()
            .flat_map(|it| it.find(name).into_iter().flatten().map(move |package| (it, package)))
            .collect();
        let fitting = found.iter().find(|(_, package)| version.is_none_or(|version| is_version(package, version)));
        let (environment, package) = fitting.or(found.first())?;
        let version = package.version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
        let state = Evidence::new(
            EvidenceSource::Disk,
            format!("{}{version} is in {}", package.name, self.machine.shown(&environment.path)),
        );
        Some(match fitting {
            Some(_) => Judgement::new(Verdict::Confirmed, state),
            None => self.case.no_longer(then, environment.changed_at(), state),
        })
    }

    fn absent(&self, name: &str, is_global: bool, then: &Judgement) -> Observed<Judgement> {
        self.environments.iter().try_for_each(|environment| environment.packages().map(drop))?;
        let places: Vec<_> = self.environments.iter().map(|it| self.machine.shown(&it.path)).collect();
        if places.is_empty() || is_global {
            return match then.verdict {
                Verdict::Unproven => {
                    Err(Unknown(format!("{name} is not on PATH, and the project has no environment to look in")))
                }
                _ => Ok(then.clone()),
            };
        }
        let absence = format!("{name} is not in {}", some_of(&places));
        if self.install.is_none() && self.may_have_another_name(name) {
            return Err(Unknown(format!("{absence} under that name")));
        }
        let absence = Evidence::new(EvidenceSource::Disk, absence);
        let mut later = self.case.activity.installs().since(self.case.position);
        if let Some(removal) =
            later.find(|step| step.what.removes && step.what.names(name)).filter(|_| then.verdict == Verdict::Confirmed)
        {
            return Ok(match self.case.user_took_back(removal.time) {
                true => Judgement::true_when_said(absence),
                false => removed(removal).and(absence),
            });
        }
        let changed = self
            .environments
            .iter()
            .filter_map(|it| it.changed_at())
            .max()
            .filter(|_| then.verdict == Verdict::Confirmed);
        Ok(self.case.no_longer(then, changed, absence))
    }

    /// People say "jest" for `@types/jest`, and an install can hide in a script.
    fn may_have_another_name(&self, name: &str) -> bool {
        let (case, wanted) = (self.case, normalise(name));
        let is_related = |package: &Package| normalise(&package.name).split(['/', '-', '@']).any(|part| part == wanted);
        let mut packages = self.environments.iter().flat_map(|it| it.packages()).flatten();
        let has_relative = case.session.is_some() && packages.any(is_related);
        let has_installed = || case.activity.installs().last(case.position).is_some_and(|step| !step.failed());
        has_relative || case.is_mentioned_since(0, &name.to_lowercase()) && has_installed()
    }

    /// Compares a manifest with its environment. Workspaces share theirs, so any of the same kind will do.
    fn dependencies(&self, then: &Judgement) -> Observed<Judgement> {
        let folder = self.case.local_folder(self.machine, self.install.and_then(|install| install.folder.as_deref()));
        let beside = self.environments.iter().filter(|it| it.path.parent() == Some(&folder));
        let Some((environment, declared)) =
            beside.map(|it| (it, it.declared())).find(|(_, declared)| !declared.is_empty())
        else {
            return Ok(then.clone());
        };
        environment.packages()?;
        let is_there = |name: &String| self.environments.iter().any(|it| it.has(name));
        let missing: Vec<_> = declared.iter().filter(|name| !is_there(name)).cloned().collect();
        let place = self.machine.shown(&environment.path);
        let lack = Evidence::new(EvidenceSource::Disk, format!("{place} lacks {}", some_of(&missing)));
        Ok(match then.verdict {
            _ if missing.is_empty() => {
                on_disk(Verdict::Confirmed, format!("{place} has all that the project declares"))
            }
            // The install may have left out a group, or the manifest may have grown since.
            Verdict::Confirmed if missing.len() < declared.len() => Judgement::new(Verdict::Unproven, lack),
            Verdict::Confirmed => self.case.no_longer(then, environment.changed_at(), lack),
            _ => Judgement::new(Verdict::Refuted, lack),
        })
    }
}

/// Whether a program belongs to some Python other than a tool's own, as `pipx` and `uv tool` make.
fn is_python_script(program: &Path) -> bool {
    let text = disk::read_text(program).ok().flatten().unwrap_or_default();
    let first = text.lines().next().unwrap_or_default();
    first.starts_with("#!") && first.contains("python") && !first.contains("pipx") && !first.contains("uv/tools")
}
