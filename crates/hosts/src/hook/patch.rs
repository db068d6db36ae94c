//! The files named in a patch for `apply_patch`, which Codex and OpenCode share.

use super::{Change, ChangeKind};

pub fn changes(patch: &str) -> Vec<Change> {
    let mut changes: Vec<Change> = Vec::new();
    for line in patch.lines() {
        let header = line.trim().strip_prefix("*** ").and_then(|rest| rest.split_once(':'));
        let Some((verb, path)) = header else { continue };
        let kind = match verb {
            "Add File" => ChangeKind::Write,
            "Update File" => ChangeKind::Edit,
            "Delete File" => ChangeKind::Delete,
            "Move to" => {
                if let Some(source) = changes.last_mut() {
                    source.kind = ChangeKind::Delete;
                }
                ChangeKind::Write
            }
            _ => continue,
        };
        changes.push(Change { path: path.trim().into(), kind });
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::ChangeKind::*;

    #[test]
    fn names_every_file_and_no_added_text() {
        let patch = "*** Begin Patch\n*** Add File: a b.txt\n+*** Delete File: text\n\
            *** Update File: old\n*** Move to: new\n@@\n*** Delete File: gone\n*** End Patch";
        let found: Vec<_> =
            super::changes(patch).into_iter().map(|change| (change.path, change.kind)).collect();
        let expected = [("a b.txt", Write), ("old", Delete), ("new", Write), ("gone", Delete)];
        assert_eq!(found, expected.map(|(path, kind)| (path.into(), kind)));
    }
}
