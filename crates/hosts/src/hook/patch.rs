//! The files named in a patch for `apply_patch`, which Codex and OpenCode share.

use std::path::PathBuf;

pub fn files(patch: &str) -> Vec<PathBuf> {
    let named = |line: &str| {
        let (verb, path) = line.trim().strip_prefix("*** ")?.split_once(':')?;
        let is_file = matches!(verb, "Add File" | "Update File" | "Delete File" | "Move to");
        is_file.then(|| path.trim().into())
    };
    patch.lines().filter_map(named).collect()
}

#[test]
fn names_every_file_and_no_added_text() {
    let patch = "*** Begin Patch\n*** Add File: a b.txt\n+*** Delete File: text\n\
        *** Update File: old\n*** Move to: new\n@@\n*** Delete File: gone\n*** End Patch";
    assert_eq!(files(patch), ["a b.txt", "old", "new", "gone"].map(PathBuf::from));
}
