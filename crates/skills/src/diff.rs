//! What differs between two versions of a skill, as a unified diff.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::tree::{Item, Kind, Tree};

pub fn between(old: &Tree, new: &Tree) -> String {
    let paths: BTreeSet<_> = old.items().iter().chain(new.items()).map(|item| &item.path).collect();
    let mut diff = String::new();
    for path in paths {
        let (before, after, name) = (old.get(path), new.get(path), path.display());
        if before == after {
            continue;
        }
        let label = |side, item: Option<&Item>| match item.map(|item| item.kind) {
            None => "/dev/null".to_owned(),
            Some(Kind::Plain) => format!("{side}/{name}"),
            Some(Kind::Executable) => format!("{side}/{name}\t(executable)"),
            Some(Kind::Link) => format!("{side}/{name}\t(link)"),
        };
        diff += &format!("--- {}\n+++ {}\n", label("a", before), label("b", after));
        diff += &match text(before).zip(text(after)) {
            Some((before, after)) => {
                // Past the time limit the diff is still right, only longer.
                let lines = similar::TextDiff::configure()
                    .timeout(Duration::from_secs(1))
                    .diff_lines(before, after);
                lines.unified_diff().to_string()
            }
            None => "Binary files differ\n".to_owned(),
        };
    }
    diff
}

fn text(item: Option<&Item>) -> Option<&str> {
    item.map_or(Some(""), |item| std::str::from_utf8(&item.bytes).ok())
}
