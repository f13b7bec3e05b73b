//! What the client keeps of files: a git tree at each step, and what its file tools saw.

use std::path::Path;

use sha1::{Digest, Sha1};

use crate::agents::builder::SessionBuilder;
use crate::agents::copies::{Fidelity, Kept};
use crate::base::disk;
use crate::base::path::as_clients_hash_it;
use crate::base::text::hex;
use crate::formats::Json;

/// The trees lie in `snapshot/PROJECT` or, in newer releases, below it by the digest of the worktree's path.
pub fn keep_object_folders(builder: &mut SessionBuilder, data_folder: &Path) {
    let Some(cwd) = builder.session.cwd.clone().filter(|_| builder.collects_copies()) else { return };
    let names: Vec<_> = cwd.ancestors().flat_map(as_clients_hash_it).map(|it| hex(&Sha1::digest(it))).collect();
    for project in disk::list(&data_folder.join("snapshot")).unwrap_or_default() {
        let git_dirs = names.iter().map(|name| project.join(name)).chain([project.clone()]);
        for objects in git_dirs.map(|git_dir| git_dir.join("objects")).filter(|it| it.is_dir()) {
            builder.keep_object_folder(objects);
        }
    }
}

/// From the `metadata` of a call that read or wrote one file.
pub fn in_metadata(metadata: Json) -> Option<Kept> {
    if metadata.get("exists").is_false() {
        return Some(Kept::Absent);
    }
    if let Some(before) = metadata.get("filediff").get("before").string().filter(|text| !text.is_empty()) {
        return Some(Kept::Text(before, Fidelity::Decoded));
    }
    let shown = metadata.get("display");
    let [start, end, total] = shown.pick(["lineStart", "lineEnd", "totalLines"]).map(Json::number::<usize>);
    let is_whole = start? == 1 && end? == total? && !shown.get("truncated").is_true();
    is_whole.then_some(Kept::Text(shown.get("text").string()? + "\n", Fidelity::Displayed))
}
