//! The cmdlets that matter, each as the POSIX command that does the same.

use super::parameters::Parameters;
use super::values::{PsValue, environment_name};
use crate::shell::{Call, windows};

/// A cmdlet's name, its aliases, and its own parameters as [`Parameters::bind`] takes them.
type CmdletRow = (&'static str, &'static str, &'static str);

#[rustfmt::skip]
const CMDLETS: &[CmdletRow] = &[
    ("Add-Content", "ac", "path= value= | nonewline asbytestream"),
    ("Clear-Content", "clc", "path="),
    ("Compress-Archive", "", "path= destinationpath= | compressionlevel= update"),
    ("Copy-Item", "copy cp cpi", "path= destination= | container"),
    ("Expand-Archive", "", "path= destinationpath="),
    ("Export-Clixml", "", "path= | inputobject= depth="),
    ("Export-Csv", "epcsv", "path= | inputobject= delimiter= append notypeinformation"),
    ("ForEach-Object", "% foreach", "process= | begin= end= parallel="),
    ("Format-List", "fl", ""),
    ("Format-Table", "ft", ""),
    ("Get-ChildItem", "dir gci ls", "path= filter= | depth= attributes= name file directory hidden"),
    ("Get-Command", "gcm", "name="),
    ("Get-Content", "cat gc type", "path= | totalcount= tail= head= first= last= readcount= delimiter= raw wait"),
    ("Get-Date", "", ""),
    ("Get-Item", "gi", "path="),
    ("Get-Location", "gl pwd", ""),
    ("Get-Process", "gps ps", "name= | id="),
    ("Invoke-Command", "icm", ""),
    ("Invoke-Expression", "iex", "command="),
    ("Invoke-Pester", "", ""),
    ("Invoke-RestMethod", "irm", "uri= | outfile= method= headers= body= contenttype= timeoutsec="),
    ("Invoke-ScriptAnalyzer", "", ""),
    ("Invoke-WebRequest", "iwr", "uri= | outfile= method= headers= body= contenttype= timeoutsec="),
    ("Join-Path", "", "path= childpath= | resolve"),
    ("Measure-Object", "measure", ""),
    ("Move-Item", "mi move mv", "path= destination="),
    ("New-Item", "ni md mkdir", "path= | itemtype= value= name= target="),
    ("New-Object", "", "typename= argumentlist= | comobject= property="),
    ("Out-File", "", "path= encoding= | inputobject= width= append nonewline noclobber"),
    ("Out-Host", "oh", ""),
    ("Out-Null", "", ""),
    ("Out-String", "", ""),
    ("Pop-Location", "popd", ""),
    ("Push-Location", "pushd", "path= | stackname="),
    ("Remove-Item", "del erase rd ri rm rmdir", "path="),
    ("Rename-Item", "ren rni", "path= newname="),
    ("Resolve-Path", "rvpa", "path= | relative"),
    ("Select-Object", "select", "property= | first= last= skip= expandproperty= index= unique wait"),
    ("Select-String", "sls", "pattern= path= | context= inputobject= notmatch simplematch casesensitive quiet list"),
    ("Set-Content", "sc", "path= value= | nonewline asbytestream"),
    ("Set-Item", "si", "path= value="),
    ("Set-Location", "cd chdir sl", "path="),
    ("Sort-Object", "sort", "property= | descending unique"),
    ("Start-Job", "sajb", ""),
    ("Start-Process", "saps start", "path= argumentlist= | workingdirectory= windowstyle= verb= \
        redirectstandardoutput= redirectstandarderror= redirectstandardinput= wait nonewwindow"),
    ("Start-Sleep", "sleep", "seconds= | milliseconds="),
    ("Stop-Process", "kill spps", "id= | name="),
    ("Tee-Object", "tee", "path= | variable= inputobject= append"),
    ("Test-Path", "", "path= | pathtype="),
    ("Where-Object", "? where", ""),
    ("Write-Host", "", "object= | foregroundcolor= backgroundcolor= separator= nonewline"),
    ("Write-Output", "echo write", "object= | inputobject= noenumerate"),
    ("Write-Warning", "", "object= | message="),
];
/// Aliases only on Windows. Elsewhere they start the program of that name.
pub const UNIX_PROGRAMS: &[&str] =
    &["cat", "cp", "kill", "ls", "mkdir", "mv", "ps", "rm", "rmdir", "sleep", "sort", "tee"];
/// The verbs of cmdlets that change nothing.
#[rustfmt::skip]
const LOOKING_VERBS: &[&str] = &[
    "Compare", "ConvertFrom", "ConvertTo", "ForEach", "Format", "Get", "Group", "Join", "Measure", "Resolve", "Select",
    "Sort", "Split", "Test", "Where", "Write",
];
#[rustfmt::skip]
const OTHER_VERBS: &[&str] = &[
    "Add", "Clear", "Export", "Import", "Install", "Invoke", "New", "Out", "Receive", "Register", "Remove", "Restart",
    "Set", "Start", "Stop", "Uninstall", "Update", "Wait",
];

/// The cmdlet's own name, and its parameters if they are known. `None` for a program.
pub fn find(typed: &str) -> Option<(String, &'static str)> {
    // Its module may be named: `Microsoft.PowerShell.Management\Set-Content`.
    let is_own_module = |module: &str| module.to_ascii_lowercase().starts_with("microsoft.powershell.");
    let typed = typed.split_once('\\').filter(|(module, _)| is_own_module(module)).map_or(typed, |(_, name)| name);
    let is_it = |name: &str| name.eq_ignore_ascii_case(typed);
    if let Some((name, _, own)) =
        CMDLETS.iter().find(|(name, aliases, _)| is_it(name) || aliases.split_whitespace().any(is_it))
    {
        return Some(((*name).to_owned(), own));
    }
    let (verb, noun) =
        typed.split_once('-').filter(|(_, noun)| noun.bytes().all(|byte| byte.is_ascii_alphanumeric()))?;
    let known = LOOKING_VERBS.iter().chain(OTHER_VERBS).find(|known| known.eq_ignore_ascii_case(verb))?;
    // `test-runner` and `start-server` are programs.
    let (initial, rest) = noun.split_at_checked(1).filter(|_| *known == "Get" || typed.contains(char::is_uppercase))?;
    Some((format!("{known}-{}{rest}", initial.to_ascii_uppercase()), ""))
}

/// Whether it is the name of a cmdlet that changes nothing.
pub fn only_looks(name: &str) -> bool {
    name.split_once('-').is_some_and(|(verb, _)| LOOKING_VERBS.contains(&verb)) && !name.contains('.')
}

pub fn export(name: &str, value: &str) -> Vec<String> {
    match value {
        "" | "$null" => vec!["unset".to_owned(), name.to_owned()],
        _ => vec!["export".to_owned(), format!("{name}={value}")],
    }
}

/// A call that puts `content` in a file, or else what is piped to it.
pub fn write(path: &str, appends: bool, content: Option<&PsValue>) -> Call {
    if let Some(PsValue::File(source, edits)) = content
        && source == path
        && !appends
        && !edits.is_empty()
    {
        let escaped = |text: &str| text.replace('/', "\\/").replace('&', "\\&");
        let script =
            |(old, new): &(String, String)| ["-e".to_owned(), format!("s/{}/{}/g", escaped(old), escaped(new))];
        return command(&["sed", "-i"], edits.iter().flat_map(script).chain([path.to_owned()]));
    }
    let redirects = vec![windows::redirect_target(path)];
    Call { redirects, appends, input: content.and_then(PsValue::lines), ..command(&["cat"], []) }
}

fn command(start: &[&str], rest: impl IntoIterator<Item = String>) -> Call {
    Call { argv: start.iter().map(|&word| word.to_owned()).chain(rest).collect(), ..Call::default() }
}

/// What comes down the pipe to a cmdlet.
pub struct PipedInput<'a> {
    /// A value that the script spells out. A cmdlet that uses it takes it from here.
    pub value: &'a mut Option<PsValue>,
    /// The call whose output it is.
    pub source: Option<&'a Call>,
}

/// The cmdlet as a POSIX command, if there is one that does the same.
pub fn translate(name: &str, given: &Parameters, piped: PipedInput) -> Option<Call> {
    let paths = given.paths("path");
    if let Some(variable) = paths.first().and_then(|path| environment_name(path)) {
        return on_variable(name, variable, given);
    }
    // The registry, certificates and variables are drives too.
    if given.has("whatif")
        || !given.has("uri")
            && paths.iter().any(|path| path.find(':').is_some_and(|at| at > 1) && !path.starts_with('$'))
    {
        return None;
    }
    let one_path = || paths.first().map_or("$_", String::as_str);
    let or_here = || if paths.is_empty() { vec![".".to_owned()] } else { paths.clone() };
    let flag = |name: &str, flag: &str| given.has(name).then(|| flag.to_owned());
    let count = |names: &[&str]| names.iter().find_map(|name| given.word(name));
    Some(match name {
        "Set-Content" | "Add-Content" | "Out-File" => {
            let content = given.value("value").or(given.value("inputobject")).cloned().or_else(|| piped.value.take());
            let mut call = write(one_path(), name == "Add-Content" || given.has("append"), content.as_ref());
            call.redirects.extend(paths.iter().skip(1).cloned());
            call
        }
        "Export-Csv" | "Export-Clixml" => write(one_path(), given.has("append"), None),
        "Tee-Object" => {
            let input = piped.value.take_if(|_| !paths.is_empty()).and_then(|value| value.lines());
            Call { input, ..command(&["tee"], flag("append", "-a").into_iter().chain(paths)) }
        }
        "Clear-Content" => command(&["truncate", "-s", "0"], paths),
        "New-Item" => new_item(given),
        "New-Object" if given.word("typename")?.to_ascii_lowercase().contains("io.streamwriter") => {
            write(given.paths("argumentlist").first().map_or("$_", String::as_str), false, None)
        }
        "Remove-Item" => remove_item(given, piped),
        "Copy-Item" | "Move-Item" => {
            let target = given.paths("destination").pop().unwrap_or_else(|| ".".to_owned());
            let words = flag("recurse", "-r").into_iter().chain(sources(given, piped)).chain([target]);
            command(&[if name == "Copy-Item" { "cp" } else { "mv" }], words)
        }
        "Rename-Item" => {
            let source = sources(given, piped).pop()?;
            command(&["mv"], [source.clone(), windows::renamed(&source, &given.paths("newname").pop()?)])
        }
        "Compress-Archive" => command(&["zip"], given.paths("destinationpath").into_iter().chain(paths)),
        "Expand-Archive" => command(&["unzip", one_path(), "-d"], given.paths("destinationpath")),
        "Invoke-WebRequest" | "Invoke-RestMethod" => {
            let options = [("-X", given.word("method")), ("-o", given.paths("outfile").pop())];
            let options = options.into_iter().filter_map(|(option, value)| Some([option.to_owned(), value?]));
            command(&["curl"], options.flatten().chain(given.word("uri")))
        }
        "Get-Content" | "Select-Object" => match (count(&["totalcount", "head", "first"]), count(&["tail", "last"])) {
            (Some(lines), _) => command(&["head", "-n", &lines], paths),
            (_, Some(lines)) => command(&["tail", "-n", &lines], paths),
            _ if name == "Get-Content" => command(&["cat"], paths),
            _ => return None,
        },
        "Select-String" => {
            let pattern = ["-e".to_owned(), given.value("pattern")?.words().join("|")];
            command(&["grep"], flag("notmatch", "-v").into_iter().chain(pattern).chain(paths))
        }
        "Get-ChildItem" => match given.word("filter").or_else(|| given.word("include")) {
            Some(pattern) => command(&["find"], or_here().into_iter().chain(["-name".to_owned(), pattern])),
            None if given.has("recurse") => command(&["find"], or_here()),
            None => command(&["ls"], paths),
        },
        "Get-Item" => command(&["ls", "-d"], paths),
        "Test-Path" => command(&["test", "-e"], paths),
        "Set-Location" => command(&["cd"], paths.into_iter().filter(|path| path != "+")),
        "Push-Location" => command(&["pushd"], or_here()),
        "Pop-Location" => command(&["popd"], []),
        "Get-Location" => command(&["pwd"], []),
        "Get-Command" => command(&["which"], given.word("name")),
        "Get-Date" => command(&["date"], []),
        "Get-Process" => command(&["ps"], []),
        "Stop-Process" => command(&["kill"], count(&["id", "name"])),
        "Start-Sleep" => command(&["sleep"], given.word("seconds")),
        "Sort-Object" => command(&["sort"], []),
        "Measure-Object" => command(&["wc"], []),
        "Out-String" | "Out-Host" => command(&["cat"], []),
        "Out-Null" => write("/dev/null", false, None),
        "Write-Output" | "Write-Host" | "Write-Warning" => {
            let named = ["object", "inputobject", "message"].into_iter().filter_map(|name| given.value(name));
            let words: Vec<_> = named.chain(&given.others).flat_map(PsValue::words).collect();
            if words.is_empty() && piped.source.is_some() { command(&["cat"], []) } else { command(&["echo"], words) }
        }
        _ => return None,
    })
}

fn on_variable(cmdlet: &str, name: &str, given: &Parameters) -> Option<Call> {
    let argv = match cmdlet {
        "Set-Item" | "New-Item" | "Set-Content" => export(name, &given.word("value")?),
        "Remove-Item" => export(name, ""),
        "Get-ChildItem" | "Get-Item" | "Get-Content" if name.is_empty() || name.contains('*') => vec!["env".to_owned()],
        "Get-ChildItem" | "Get-Item" | "Get-Content" => vec!["printenv".to_owned(), name.to_owned()],
        _ => return None,
    };
    Some(command(&[], argv))
}

fn new_item(given: &Parameters) -> Call {
    let mut paths = given.paths("path");
    if let Some(name) = given.paths("name").pop() {
        paths = vec![paths.first().map_or_else(|| name.clone(), |folder| format!("{folder}/{name}"))];
    }
    if given.is_among("itemtype", &["directory"]) {
        command(&["mkdir", "-p"], paths)
    } else if given.is_among("itemtype", &["symboliclink", "junction", "hardlink"]) {
        command(&["ln", "-s"], given.paths("target").into_iter().chain(given.paths("value")).chain(paths))
    } else if given.has("value") || given.has("force") {
        // With `-Force` it empties a file that is there.
        Call {
            redirects: paths,
            ..write("", false, Some(given.value("value").unwrap_or(&PsValue::Text(String::new()))))
        }
    } else {
        command(&["touch"], paths)
    }
}

fn remove_item(given: &Parameters, piped: PipedInput) -> Call {
    let is_quiet = given.has("force") || given.is_among("erroraction", &["silentlycontinue", "ignore", "0"]);
    let flags = [(given.has("recurse"), "-r"), (is_quiet, "-f")];
    let flags = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag.to_owned());
    let is_listed = |source: &Call| source.program() == "git" || source.program() == "find" && source.args().len() > 1;
    if !given.has("path") && piped.source.is_some_and(is_listed) {
        return command(&["xargs", "rm"], flags);
    }
    command(&["rm"], flags.chain(sources(given, piped)))
}

/// The files that a cmdlet works on: those that it names, or those that are piped to it.
fn sources(given: &Parameters, piped: PipedInput) -> Vec<String> {
    let unknown = || vec!["$_".to_owned()];
    let paths = match (given.paths("path"), piped.source) {
        (paths, _) if !paths.is_empty() => paths,
        (_, Some(source)) if source.program() == "ls" => match source.args() {
            [option, paths @ ..] if option == "-d" => paths.to_vec(),
            paths if !paths.is_empty() && paths.iter().all(|path| path.contains('*')) => paths.to_vec(),
            _ => unknown(),
        },
        _ => piped
            .value
            .take()
            .map_or_else(unknown, |it| it.words().iter().map(|it| windows::with_slashes(it)).collect()),
    };
    let patterns = [given.paths("include"), given.paths("filter")].concat();
    match &paths[..] {
        _ if given.has("exclude") => unknown(),
        _ if patterns.is_empty() => paths,
        [folder] => {
            let folder = Some(folder.trim_end_matches(['*', '/'])).filter(|folder| !folder.is_empty()).unwrap_or(".");
            patterns.iter().map(|pattern| format!("{folder}/{pattern}")).collect()
        }
        _ => unknown(),
    }
}
