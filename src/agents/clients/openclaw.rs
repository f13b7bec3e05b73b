//! OpenClaw, whose databases hold its conversations and its logins side by side.

use std::path::PathBuf;

use crate::agents::layout::PathRole::{History, Login};
use crate::agents::layout::{CHECKOUT, ClientFolder, EXTENSION, Layout, PROGRAM, SETTINGS};
use crate::agents::setup::HistoryReferences;
use crate::agents::{Agent, HistoryKind, SealedRows, folders};
use crate::base::host::Host;
use crate::formats::sqlite::Logins;

pub static AGENT: Agent = Agent {
    logins: Logins { tables: LOGIN_TABLES, ..Logins::NONE },
    identifying_tables: &["auth_profile_store", "device_identities"],
    // An archive is stored with its hash.
    sealed_rows: &[sealed("session_transcript_archives"), sealed("session_transcript_cold_archives")],
    history_references: Some(&HistoryReferences::named(&[r"\.openclaw\W{1,6}agents[^\n]{1,60}sessions"])),
    ..Agent::new("openclaw", "OpenClaw", stores)
};

const LOGIN_TABLES: &[&str] = &[
    "apns_registrations",
    "audit_identity_keys",
    "auth_profile_state",
    "auth_profile_store",
    "channel_pairing_requests",
    "config_machine_state",
    "config_revision_keys",
    "device_auth_tokens",
    "device_bootstrap_tokens",
    "device_identities",
    "device_pairing_join_codes",
    "device_pairing_paired",
    "device_pairing_pending",
    "exec_approvals_config",
    "gateway_origin_device_tokens",
    "mcp_oauth_pending_authorizations",
    "mcp_oauth_stores",
    "native_hook_relay_bridges",
    "plugin_blob_entries",
    "plugin_state_entries",
    "secret_store_entries",
    "web_push_subscriptions",
    "worker_environment_credentials",
];

static ROOT: Layout = Layout {
    folder: ".openclaw",
    places: &[
        ("openclaw.json*", Login),
        ("clawdbot.json*", Login),
        ("credentials", Login),
        ("secrets*", Login),
        ("*.token", Login),
        ("*.password", Login),
        ("*-service-account.json", Login),
        ("exec-approvals.json*", Login),
        ("identity", Login),
        ("devices", Login),
        ("github-profiles", Login),
        ("matrix", Login),
        ("push", Login),
        ("secret-egress-proxy", Login),
        ("service-env", Login),
        ("agents/*/agent/auth*.json*", Login),
        ("agents/*/agent/models.json*", Login),
        ("agents/*/agent/openclaw-agent.sqlite*", History(HistoryKind::Database)),
        // The homes of the other clients that it runs, with their logins.
        ("agents/*/agent/*-home/auth.json*", Login),
        ("agents/*/agent/*-home/*sessions", History(HistoryKind::Other)),
        ("agents/*/agent/*-home/history.jsonl*", History(HistoryKind::PromptHistory)),
        ("agents/*/agent/*-home/shell_snapshots", History(HistoryKind::ShellSnapshot)),
        ("agents/*/agent/*-home/log", History(HistoryKind::Log)),
        ("agents/*/agent/*-home/*", SETTINGS),
        ("agents/*/agent/*-home", History(HistoryKind::Other)),
        ("agents/*/qmd/sessions", History(HistoryKind::Other)),
        ("agents/*/sessions/cold", History(HistoryKind::SignedLog)),
        ("agents/*/sessions/{session}.jsonl*", History(HistoryKind::Transcript)),
        ("agents/*/sessions", History(HistoryKind::Other)),
        // More such homes.
        ("agents/*/*/session-state", History(HistoryKind::Other)),
        ("agents/*/*/*", SETTINGS),
        ("agents", History(HistoryKind::Other)),
        ("state/openclaw.sqlite*", History(HistoryKind::Database)),
        ("sessions", History(HistoryKind::Other)),
        ("transcripts", History(HistoryKind::Other)),
        ("cache/shell-snapshots", History(HistoryKind::ShellSnapshot)),
        ("logs", History(HistoryKind::Log)),
        ("workspace*/memory", History(HistoryKind::Notes)),
        ("workspace*/MEMORY.md", History(HistoryKind::Notes)),
        ("workspace*/*", CHECKOUT),
        ("sandboxes", CHECKOUT),
        ("worktree-sources", CHECKOUT),
        ("git", EXTENSION),
        ("npm*", EXTENSION),
        ("plugin-skills", EXTENSION),
        ("backups", SETTINGS),
        ("browser", PROGRAM),
        ("completions", PROGRAM),
        ("models", PROGRAM),
        ("node-runtime", PROGRAM),
        ("tools", PROGRAM),
        Layout::THE_REST,
    ],
};

static TEMP: Layout = Layout { folder: "", places: &[("openclaw/openclaw*.log", History(HistoryKind::Log))] };

const fn sealed(table: &'static str) -> SealedRows {
    SealedRows { table, key_prefix: "", advice: "remove the archived session in the client" }
}

/// Each profile has a folder of its own, `.openclaw-NAME`. The client's earlier name had one too.
fn stores(host: &Host) -> Vec<ClientFolder> {
    let is_profile = |folder: &PathBuf| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(".openclaw-") && folder.join("agents").is_dir()
    };
    let in_home = |home: PathBuf| {
        let profiles = folders::children(&home).into_iter().filter(is_profile);
        [ROOT.folder, ".clawdbot"].map(|name| home.join(name)).into_iter().chain(profiles)
    };
    let homes = host.path_var("OPENCLAW_HOME").into_iter().chain(host.home());
    let roots = ROOT.at_each(host.path_var("OPENCLAW_STATE_DIR").into_iter().chain(homes.flat_map(in_home)));
    roots.into_iter().chain([TEMP.at(host.temp_dir())]).collect()
}
