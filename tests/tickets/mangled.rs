//! Seeded damage to real tickets gives a result or an error, never a panic.

use std::collections::HashSet;
use std::path::Path;

use hayward_store::Env;
use hayward_testkit::sandbox;
use hayward_tickets::{mark_done, read};

use crate::samples;

const SPLINTERS: &str = "\n|\n\n|\r|`|``|```|\n```\n|**|*|_|~~|:|：|·|#|\n# |\n## Blocked by\n|\n---\n|<!--|-->|[|]|(|)|（|{|\"|,|、|\
    - [ ] |\n  Check: |\nScope: |\nStatus: |\nBlocked by: |\n  |01|–|..|/|\\|é|İ|删|😀|\u{feff}| to |99999999999999999999|\n===\n";

fn mangle(text: &str, random: &mut fastrand::Rng) -> String {
    let splinters: Vec<_> =
        SPLINTERS.split('|').chain(["|", "\n| Status | ", "\n|---|\n"]).collect();
    let mut text = text.to_owned();
    for _ in 0..random.usize(1..12) {
        let start = text.floor_char_boundary(random.usize(..=text.len()));
        let end = text.floor_char_boundary(start + random.usize(..6));
        let count = random.usize(..4);
        let splinter: String =
            (0..count).map(|_| splinters[random.usize(..splinters.len())]).collect();
        text.replace_range(start..end, &splinter);
    }
    text
}

#[test]
fn mangled_tickets_never_panic_and_stay_linked() {
    let sandbox = sandbox!();
    assert!(
        sandbox
            .command("cp")
            .arg("-R")
            .arg(samples().join("."))
            .arg(".")
            .status()
            .unwrap()
            .success()
    );
    let files = sandbox.sh("find . -type f ! -name expected.json | sort");
    let files: Vec<_> = files.lines().collect();
    let mut sets_read = 0;
    let seeds = std::env::var("HAYWARD_TEST_SEEDS").map_or(1500, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let mut random = fastrand::Rng::with_seed(seed);
        let file = files[random.usize(..files.len())];
        let original = sandbox.read(file);
        let text = mangle(&original, &mut random);
        for request in [
            hayward_label::destructive_request_in_prompt,
            hayward_label::destructive_request_in_ticket,
        ] {
            assert!(request(&text).is_none_or(|sentence| text.contains(sentence)));
        }
        sandbox.write(file, &text);
        if let Ok(set) = read(Path::new(file), &sandbox.project, &Env::default()) {
            sets_read += 1;
            let ids: HashSet<_> = set.tickets.iter().map(|ticket| &ticket.id).collect();
            assert_eq!(ids.len(), set.tickets.len(), "seed {seed}");
            for ticket in &set.tickets {
                assert!(ticket.blocked_by.iter().all(|id| ids.contains(id)), "seed {seed}");
                let is_reported =
                    set.problems.iter().any(|problem| problem.ticket.as_ref() == Some(&ticket.id));
                assert!(ticket.unresolved_blockers.is_empty() || is_reported, "seed {seed}");
            }
            if seed % 16 == 0 {
                mark_done(&set, &Vec::from_iter(ids)).unwrap();
            }
        }
        sandbox.write(file, original);
    }
    assert!(sets_read > seeds / 2);
}
