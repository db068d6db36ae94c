//! Reads what test runners print, since an exit code says neither how many tests ran nor why one failed.

/// Whole phrases by which a runner says that it ran nothing.
const NOTHING_RAN: [&str; 9] = [
    "no tests ran",
    "no tests to run",
    "[no test files]",
    "No tests found",
    "No test files found",
    "No tests were found",
    "No tests executed",
    "No test matches",
    "No test is available",
];

/// How a compiler or interpreter begins to say that a module or name does not exist.
const NO_SUCH_CODE: [&str; 9] = [
    "ImportError: cannot import name",
    "ModuleNotFoundError: ",
    "AttributeError: module ",
    "NameError: ",
    "error[E0",
    "Error: Cannot find module",
    "Error [ERR_MODULE_NOT_FOUND]",
    "Cannot find module",
    "SyntaxError: The requested module",
];

/// Whether the output shows a failure that no shared port or database could have caused.
pub fn lacks_code(output: &str) -> bool {
    // pytest and Node put a mark before the lines that they quote.
    let mut lines =
        output.lines().map(|line| line.trim_start_matches("E ").trim_start_matches(['#', ' ']));
    lines.any(|line| NO_SUCH_CODE.iter().any(|start| line.starts_with(start)))
}

#[derive(Debug, Default)]
pub struct Tally {
    saw_runner: bool,
    ran: u64,
    /// unittest counts skipped tests as run, and names them only on a later line.
    unittest_total: u64,
    /// Node counts a file in which no test matched as one passing test.
    node_empty_files: u64,
    /// With no filter, such a file is a script of plain assertions.
    node_filters: bool,
}

impl Tally {
    pub fn of(command: &str) -> Self {
        Self { node_filters: filters_node_tests(command), ..Self::default() }
    }

    pub fn ran(&self) -> u64 {
        self.ran
    }

    pub fn no_test_ran(&self) -> bool {
        self.saw_runner && self.ran <= if self.node_filters { self.node_empty_files } else { 0 }
    }

    pub fn line(&mut self, line: &str) {
        // Summaries are short, and this keeps a flood of output cheap.
        if line.len() > 400 {
            return;
        }
        let plain = if line.contains('\x1b') {
            anstream::adapter::strip_str(line).to_string().into()
        } else {
            std::borrow::Cow::from(line)
        };
        let line = plain.trim().trim_matches(['=', ' ']);
        // npm and make echo the command that they run.
        self.node_filters |= filters_node_tests(line);
        if let Some(count) = self.count_in(line) {
            self.saw_runner = true;
            self.ran += count;
        }
    }

    /// How many tests ran, if this is a runner's summary.
    fn count_in(&mut self, line: &str) -> Option<u64> {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| line.starts_with(prefix));
        let passed_or_failed =
            || before(line, " passed").unwrap_or(0) + before(line, " failed").unwrap_or(0);
        let leading = || line.split(' ').next()?.parse::<u64>().ok();
        if line.contains("o test") && NOTHING_RAN.iter().any(|phrase| line.contains(phrase)) {
            Some(0)
        } else if starts(&["test result: ", "Tests:  ", "Tests  "])
            || starts(&["Summary ["]) && line.contains(" run:")
        {
            Some(passed_or_failed()) // cargo, jest, vitest, nextest
        } else if starts(&["ok  \t", "--- PASS: "]) {
            Some(1) // go
        } else if starts(&["Ran "]) && line.contains(" test") && line.contains(" in ") {
            self.unittest_total = after(line, "Ran ")?;
            Some(self.unittest_total)
        } else if starts(&["OK (skipped="]) {
            self.ran -= after(line, "skipped=")?.min(std::mem::take(&mut self.unittest_total));
            None
        } else if starts(&["# pass ", "ℹ pass "]) {
            after(line, "pass ")
        } else if starts(&["ok ", "✔ "]) && is_node_test_file(line) {
            self.node_empty_files += 1;
            None
        } else if starts(&["Tests run: "]) {
            Some(after(line, "run: ")?.saturating_sub(after(line, "Skipped: ").unwrap_or(0))) // JUnit
        } else {
            let count = leading()?;
            let word = line.split(' ').nth(1)?.trim_end_matches(',');
            match word {
                "passed" | "failed" | "skipped" | "deselected" if line.contains(" in ") => {
                    Some(passed_or_failed())
                } // pytest
                "passing" => Some(count), // mocha
                "examples" | "example" | "runs" | "tests" | "test" if line.contains(" failure") => {
                    Some(count)
                } // RSpec and its like
                _ => None,
            }
        }
    }
}

fn filters_node_tests(text: &str) -> bool {
    text.split("--test-")
        .skip(1)
        .any(|flag| ["name-", "skip-", "only"].iter().any(|it| flag.starts_with(it)))
}

/// `ok 1 - /path/a.test.js` or `✔ a.test.js (3ms)`, but not a test whose name ends in a file.
fn is_node_test_file(line: &str) -> bool {
    let name = line.split_once(" - ").map_or(line.trim_start_matches("✔ "), |(_, name)| name);
    let name = name.rsplit_once(" (").map_or(name, |(name, _)| name);
    (name.starts_with('/') || !name.contains(' '))
        && [".js", ".mjs", ".cjs", ".ts"].iter().any(|end| name.ends_with(end))
}

fn before(line: &str, label: &str) -> Option<u64> {
    line[..line.find(label)?].rsplit(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn after(line: &str, label: &str) -> Option<u64> {
    line.split_once(label)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    fn no_test_ran(output: &str) -> bool {
        let mut tally = super::Tally::default();
        output.lines().for_each(|line| tally.line(line));
        tally.no_test_ran()
    }

    #[test]
    fn tells_an_empty_run_from_a_real_one() {
        let cargo_none =
            "test result: ok. 0 passed; 0 failed; 1 ignored; 0 measured; 3 filtered out";
        for (empty, real) in [
            (cargo_none, &*format!("test result: ok. 2 passed; 0 failed\n{cargo_none}")),
            (
                "ok  \tcalc\t0.002s [no tests to run]",
                "?   \tcmd\t[no test files]\nok  \tcalc\t0.002s",
            ),
            ("Tests:       3 skipped, 3 total", "Tests:       2 skipped, 1 passed, 3 total"),
            ("\x1b[2m      Tests \x1b[22m 2 skipped (2)", "      Tests  1 passed | 1 skipped (2)"),
            ("Ran 0 tests in 0.000s\n\nOK", "Ran 1 test in 0.000s\n\nOK"),
            ("Ran 2 tests in 0.000s\n\nOK (skipped=2)", "Ran 2 tests in 0.000s\n\nOK (skipped=1)"),
            ("==== 2 skipped in 0.01s ====", "1 passed, 2 deselected in 0.01s"),
            ("# tests 1\n# pass 0\n# skipped 1", "ok 1 - reads a.js\n# pass 1"),
            (
                "> node --test --test-name-pattern=sub\nok 1 - /w/test/a.test.js\n# pass 1",
                "ok 1 - /w/test/plain-asserts.test.js\n# pass 1",
            ),
            (
                "node --test --test-only\n✔ test/a.test.js (3ms)\nℹ pass 1",
                "✔ test/a.test.js (3ms)\n✔ adds (1ms)\nℹ pass 2",
            ),
            ("  0 passing (1ms)", "  4 passing (9ms)"),
            ("0 examples, 0 failures", "1 example, 0 failures"),
            ("No tests were found!!!", "a plain script says nothing of tests"),
        ] {
            assert!(no_test_ran(empty), "{empty}");
            assert!(!no_test_ran(real), "{real}");
        }
    }
}
