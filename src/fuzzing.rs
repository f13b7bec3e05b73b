//! One entry for each parser that we wrote, for the targets in `fuzz/`. Each panics if a promise is broken.
//!
//! It exists only under `cargo fuzz` and in tests, and is no part of the library's interface.

#![expect(clippy::unwrap_used, reason = "a fuzz target fails by panicking")]

use std::path::{Path, PathBuf};

use crate::activity::Activity;
use crate::agents;
use crate::base::host::Host;
use crate::claims::ClaimsReport;
use crate::detect::{Detector, Gitleaks, Redactor};
use crate::exposure;
use crate::fleet::picture::FleetCriteria;
use crate::formats::edit::{self, SettingChange, SettingsDraft};
use crate::formats::{dotenv, protobuf};
use crate::probe::packages;
use crate::receipts::diff;
use crate::receipts::receipt;
use crate::report::Report;
use crate::report::render::{self, OutputFormat};
use crate::rescue;
use crate::secrets::erase;
use crate::secrets::{Inventory, Needles, SearchScope};
use crate::sessions::SessionDetail;
use crate::shell::ShellKind;
use crate::shell::runners::{self, ProjectTasks};

/// Writes `data` under each name in a scratch home, and gives the first to `test`.
fn with_files(names: &[&str], data: &[u8], test: impl FnOnce(&Host, &Path)) {
    let folder = tempfile::tempdir().unwrap();
    let paths: Vec<PathBuf> = names.iter().map(|name| folder.path().join(name)).collect();
    for path in &paths {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, data).unwrap();
    }
    test(&Host::isolated(folder.path()), &paths[0]);
}

fn show(report: &impl Report) {
    let text = render::report(report, OutputFormat::Markdown, &Redactor::default(), Some(40)).unwrap();
    assert!(!text.contains('\x1b'));
}

pub fn json(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let (salvaged, _) = crate::formats::Parsed::salvaged(&text);
    salvaged.root().fields().for_each(|(name, value)| drop((name.text(), value.text(), value.time())));
    if let Ok(serde_json::Value::String(expected)) = serde_json::from_str(&text) {
        assert_eq!(crate::formats::Parsed::whole(&text).unwrap().root().text(), Some(expected.into()));
    }
}

pub fn shell(data: &[u8]) {
    // libFuzzer's hook would abort at a panic that the program catches.
    static PASS_OVER_EXPECTED: std::sync::Once = std::sync::Once::new();
    PASS_OVER_EXPECTED.call_once(|| {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if !crate::shell::is_panic_expected() {
                report(panic);
            }
        }));
    });
    let text = String::from_utf8_lossy(data);
    let (command, output) = text.split_once('\0').unwrap_or((&text, ""));
    for (shell, folder) in [(ShellKind::Posix, "/app"), (ShellKind::POWERSHELL, "C:/app"), (ShellKind::Cmd, "C:/app")] {
        let mut script = crate::shell::parse_in(shell, command, Some(folder.as_ref()));
        script.heed(output);
        for call in script.calls {
            drop((runners::identify(&call, &ProjectTasks::default()), call.files_read(), call.files_written()));
        }
    }
}

pub fn dotenv(data: &[u8]) {
    assert!(dotenv::parse(data).iter().all(|entry| entry.line > 0 && !entry.name.contains('\n')));
}

pub fn claims(data: &[u8]) {
    show(&ClaimsReport::on_text(&String::from_utf8_lossy(data), &ProjectTasks::default(), None));
}

pub fn output(data: &[u8]) {
    let tallies = runners::tallies(&runners::read_output(&String::from_utf8_lossy(data)));
    let _ = tallies.into_iter().reduce(|sum, tally| sum + tally);
}

/// Detection, masking, and erasing in place.
pub fn secrets(data: &[u8]) {
    drop(Redactor::default().redact(&String::from_utf8_lossy(data)));
    // What is found in the copy is erased at the same place in the original.
    assert!(protobuf::without_frames(data).is_none_or(|copy| copy.len() == data.len()));
    let mut bytes = data.to_vec();
    erase::overwrite(&mut bytes, &|bytes| {
        Detector::built_in().scan(bytes).into_iter().flat_map(|it| it.ranges).collect()
    });
    let is_json = |bytes: &[u8]| serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_ok();
    assert!(bytes.len() == data.len() && (is_json(&bytes) || !is_json(data)));
}

/// Every agent's reader, and the judges.
pub fn transcript(data: &[u8]) {
    with_files(&["session"], data, |host, path| {
        if let Ok(session) = agents::open(host, path.to_str().unwrap(), &mut |_| {}) {
            show(&ClaimsReport::on_session(&Activity::of(Some(&session), &ProjectTasks::default()), None, &[]));
            show(&SessionDetail::of(&session, &ProjectTasks::default(), &Redactor::default()));
        }
    });
}

/// A store of any kind: SQLite's pages, zstd, UTF-16.
pub fn store(data: &[u8]) {
    with_files(&["store"], data, |host, path| {
        let scope = SearchScope::of_paths(host, &[path.to_owned()], &agents::HistoryFilter::default());
        let inventory = Inventory::take(host, scope, Needles::default(), None, &mut Redactor::default(), &mut |_| {});
        assert!(inventory.found().all(|found| !found.spots.is_empty()));
    });
}

pub fn rules(data: &[u8]) {
    with_files(&["rules.toml"], data, |host, path| {
        drop(Gitleaks::load(path, host.cwd()).map(|rules| rules.scan(data, path)));
    });
}

pub fn manifests(data: &[u8]) {
    let names = [
        "Cargo.lock",
        "go.mod",
        "Gemfile.lock",
        "package.json",
        "pyproject.toml",
        "requirements.txt",
        ".venv/pyvenv.cfg",
    ];
    with_files(&names, data, |host, _| {
        packages::of_project(host, host.cwd()).iter().for_each(|found| drop((found.packages(), found.declared())));
    });
}

/// Any JSON that can be edited comes back with the same meaning.
pub fn settings(data: &[u8]) {
    with_files(&["settings.json"], data, |_, path| {
        let (Ok(before), Ok(mut draft)) = (edit::read(path), SettingsDraft::open(path)) else { return };
        let Ok(Some(made)) = draft.apply(&SettingChange::append(&["hooks", "Stop"], "ours")) else { return };
        draft.save().unwrap();
        assert!(edit::read(path).unwrap()["hooks"]["Stop"].as_array().unwrap().contains(&"ours".into()));
        let mut draft = SettingsDraft::open(path).unwrap();
        draft.undo(&made).and_then(|()| draft.save()).unwrap();
        assert!(before.is_null() || edit::read(path).unwrap() == before);
    });
}

pub fn extension(data: &[u8]) {
    with_files(&["skill/SKILL.md", "skill/run.py"], data, |host, _| {
        assert!(exposure::under(host, &[host.cwd().join("skill")]).gaps.is_empty());
    });
}

pub fn receipt(data: &[u8]) {
    let Ok(value) = receipt::file::json("receipt".as_ref(), data) else { return };
    let ours = receipt::file::parse("receipt".as_ref(), &value).ok().flatten().map(|it| diff::Side::Receipt(it.into()));
    let Some(side) = ours.or_else(|| diff::ForeignReceipt::parse(&value).map(diff::Side::Foreign)) else { return };
    for other in [&side, &diff::Side::Receipt(Box::default())] {
        show(&diff::compare([&side, other], Default::default(), None));
    }
}

pub fn rescue(data: &[u8]) {
    drop(rescue::manifest::Manifest::parse(data));
    with_files(&["bundle"], data, |_, path| drop(rescue::bundle::BundleHeader::read(path)));
}

pub fn fleet(data: &[u8]) {
    let criteria = FleetCriteria {
        now: jiff::Timestamp::now(),
        stale_after: jiff::SignedDuration::from_hours(1),
        expected: Vec::new(),
        revoked: Default::default(),
    };
    with_files(&["report.json"], data, |_, path| {
        show(&crate::fleet::folder::picture(path, String::new(), &criteria).unwrap());
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    type Target = fn(&[u8]);

    /// Each target's folder holds its seeds, and the inputs with which it once failed.
    #[test]
    fn every_kept_input_passes() {
        let targets: [(&str, Target); _] = [
            ("claims", claims),
            ("dotenv", dotenv),
            ("extension", extension),
            ("fleet", fleet),
            ("json", json),
            ("manifests", manifests),
            ("output", output),
            ("receipt", receipt),
            ("rescue", rescue),
            ("rules", rules),
            ("secrets", secrets),
            ("settings", settings),
            ("shell", shell),
            ("store", store),
            ("transcript", transcript),
        ];
        for (name, target) in targets {
            for input in
                Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/fuzz").join(name).read_dir().unwrap()
            {
                target(&std::fs::read(input.unwrap().path()).unwrap());
            }
        }
    }
}
