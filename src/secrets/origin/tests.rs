//! Every agent's planted keys must be traced as its fixture says.

use std::collections::BTreeMap;
use std::fs;

use super::*;
use crate::agents::planted::{Planted, key};
use crate::agents::{self, ClientFolders, HistoryFilter};
use crate::base::host::Host;
use crate::detect::Detector;
use crate::secrets::scan::{self, ScanRequest};

fn origins(host: &Host, files: &[HistoryFile]) -> Vec<(String, Origin)> {
    let paths: Vec<_> = files.iter().map(|file| file.path.clone()).collect();
    let stores = &ClientFolders::new(host);
    let search = ScanRequest {
        detect: &|bytes, _| Detector::built_in().scan(bytes),
        needles: &[],
        is_allowed: &|_, _| false,
        stores,
        rows: &Default::default(),
    };
    let secrets = scan::run(&paths, &search, &mut |_| {}).secrets;
    let values = secrets.iter().map(|found| String::from_utf8_lossy(found.secret.expose()).into_owned());
    values.zip(trace(&secrets, files)).collect()
}

fn describe(value: &str, Origin { source, session, time, call, .. }: Origin) -> String {
    let session = session.map(|id| format!(" in {id}"));
    let time = time.map(|time| format!(" at {}", time.strftime("%H:%M")));
    let call = call.map(|call| format!(" by {} {}", call.tool, call.command.or(call.file).unwrap_or_default()));
    format!("{source:?}{}", String::from_iter([session, time, call].into_iter().flatten())).replace(value, "KEY")
}

#[test]
fn each_key_is_traced_to_where_it_first_entered() {
    for (_, planted) in Planted::all() {
        let (_root, host) = planted.build();
        let found = origins(&host, &agents::history(&host, &HistoryFilter::default()).files);
        let name_of = |value: &str| planted.origins.keys().find(|name| key(name) == value).cloned().unwrap_or_default();
        let found: BTreeMap<_, _> =
            found.into_iter().map(|(value, it)| (name_of(&value), describe(&value, it))).collect();
        assert_eq!(found, planted.origins);
    }
}

#[test]
fn a_transcript_elsewhere_is_traced_by_its_content_and_a_cut_record_is_unknown() {
    let mut tried = 0;
    for (agent, planted) in Planted::all() {
        let (root, host) = planted.build();
        let history = agents::history(&host, &HistoryFilter::default()).files;
        let Some(original) = history.iter().find(|file| file.path.to_string_lossy().ends_with("one.jsonl")) else {
            continue;
        };
        let (copy, cut) = (root.path().join("copy"), format!("{{\"type\":\"user\",\"text\":\"{} and", key("cut")));
        fs::write(&copy, fs::read_to_string(&original.path).unwrap().replace('\n', "\r\n") + &cut).unwrap();
        let found = origins(&host, &[ClientFolders::new(&host).identify(&copy).unwrap()]);
        let origin_of = |name| found.iter().find(|(value, _)| *value == key(name)).map(|(_, it)| (it.agent, it.source));
        assert_eq!(origin_of("printed"), Some((Some(agent), OriginKind::ToolOutput)));
        assert_eq!(origin_of("cut"), Some((Some(agent), OriginKind::Unknown)));
        tried += 1;
    }
    assert!(tried > 0);
}
