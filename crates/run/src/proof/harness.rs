//! What, besides the tests themselves, decides whether the gates pass: runners' settings, the test
//! settings of manifests, and the scripts that a gate runs.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use serde_json::Value;

/// The usual names of tests, for a project that does not set `tests`.
pub const DEFAULT_TESTS: &str = "**/{test,tests,__tests__,testdata,test-data,test_data,__fixtures__,__snapshots__,__mocks__,e2e}/** \
    **/{test_*,test-*,*_test.*,*_tests.*,*-test.*,*-tests.*,*.test.*,*.spec.*,*_spec.*,test.*,tests.*,conftest.py} \
    **/*{Test,Tests}.{java,kt,cs,swift,php,scala} **/*.{bats,golden,snap} **/spec/**/*.rb **/*.Tests/** \
    **/{check,checks,verify,acceptance}/**/*.sh **/{check,check_*,check-*,verify,verify_*,verify-*}.sh";

const RUNNER_SETTINGS: &str = "pytest.ini .pytest.ini pytest.toml tox.ini setup.cfg conftest.py noxfile.py \
    sitecustomize.py pytest.py unittest.py GNUmakefile makefile .coveragerc .rspec phpunit.xml phpunit.xml.dist nextest.toml .npmrc bunfig.toml \
    jest.config. jest.setup. vitest.config. vitest.workspace. .mocharc. karma.conf. playwright.config. ava.config.";

pub fn is_runner_setting(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_named =
        |known: &str| if known.ends_with('.') { name.starts_with(known) } else { name == known };
    RUNNER_SETTINGS.split_whitespace().any(is_named)
        || path.ends_with(".cargo/config.toml")
        || path.ends_with(".cargo/config")
}

/// For a manifest: the new text with the old one's test scripts and settings, if they differ.
pub fn with_old_test_settings(
    path: &Path,
    old: &str,
    new: &str,
    scripts: &Scripts,
) -> Option<String> {
    match path.file_name()?.to_str()? {
        "package.json" => {
            let (old, new): (Value, Value) =
                (serde_json::from_str(old).ok()?, serde_json::from_str(new).ok()?);
            let names = [&old, &new]
                .into_iter()
                .filter_map(|package| package["scripts"].as_object())
                .flatten();
            let is_run = |name: &str| {
                let bare = name.strip_prefix("pre").or(name.strip_prefix("post")).unwrap_or(name);
                // A new script runs only if an old one names it, or npm does so by its prefix.
                scripts.words.contains(name) || scripts.words.contains(bare) || bare == "test"
            };
            let mut keys: Vec<_> = names
                .filter(|(name, _)| is_run(name))
                .map(|(name, _)| vec!["scripts", name])
                .collect();
            keys.extend(
                ["jest", "mocha", "ava", "vitest", "tap", "c8", "nyc"].map(|key| vec![key]),
            );
            put_back(&old, &new, &keys).map(|package| format!("{package:#}\n"))
        }
        name @ ("Cargo.toml" | "pyproject.toml") => {
            let settings = if name == "Cargo.toml" {
                "test package.autotests lib.test lib.doctest lib.harness profile.test workspace.default-members workspace.exclude"
            } else {
                "tool.pytest tool.tox tool.coverage tool.hatch.envs tool.poe tool.pdm.scripts"
            };
            let (old, new): (Value, Value) = (toml::from_str(old).ok()?, toml::from_str(new).ok()?);
            let keys: Vec<_> = settings.split(' ').map(|key| key.split('.').collect()).collect();
            toml::to_string(&put_back(&old, &new, &keys)?).ok()
        }
        _ => None,
    }
}

fn put_back(old: &Value, new: &Value, keys: &[Vec<&str>]) -> Option<Value> {
    let get = |from: &Value, key: &[&str]| {
        key.iter().try_fold(from, |value, name| value.get(name)).cloned()
    };
    let mut mended = new.clone();
    for key in keys.iter().filter(|key| get(old, key) != get(new, key)) {
        let (last, parents) = key.split_last()?;
        let mut table = mended.as_object_mut()?;
        for name in parents {
            table = table.entry(*name).or_insert_with(|| serde_json::json!({})).as_object_mut()?;
        }
        match get(old, key) {
            Some(value) => table.insert((*last).to_owned(), value),
            None => table.remove(*last),
        };
    }
    (mended != *new).then_some(mended)
}

/// What the gates run, as the base has it.
#[derive(Debug, Default)]
pub struct Scripts {
    /// From the repository's top.
    pub files: BTreeSet<PathBuf>,
    /// Every word of the gates and of the scripts that they reach.
    words: BTreeSet<String>,
}

impl Scripts {
    /// `read` gives a file of the base, by its path from the repository's top.
    pub fn of(gates: &[String], prefix: &str, read: impl Fn(&Path) -> Option<String>) -> Self {
        let mut scripts = Self::default();
        let mut package = None;
        let mut lines: Vec<_> = gates.iter().map(|gate| (gate.clone(), true)).collect();
        while let Some((text, is_gate)) = lines.pop() {
            for command in hayward_shell::Line::parse(&text).commands() {
                let folder = Path::new(prefix).join(&command.cwd);
                for file in files_run_by(command) {
                    // Deeper down, a file that is run is as likely to be the product under test.
                    let is_harness = is_gate
                        || !file.contains('.')
                        || [".sh", ".bash", ".mk", "test", "check"]
                            .iter()
                            .any(|sign| file.contains(sign));
                    let path = tidy(&folder.join(file));
                    if let Some(script) = (is_harness && !scripts.files.contains(&path))
                        .then(|| read(&path))
                        .flatten()
                    {
                        lines.extend(shell_in(&path, &script).map(|line| (line, false)));
                        scripts.files.insert(path);
                    }
                }
                let runs_package = matches!(
                    command.program(),
                    "npm" | "pnpm" | "yarn" | "bun" | "run-s" | "run-p" | "npm-run-all"
                );
                for word in command
                    .args()
                    .iter()
                    .filter(|word| runs_package && scripts.words.insert((*word).clone()))
                {
                    let package: &Value = package.get_or_insert_with(|| {
                        read(&tidy(&folder.join("package.json")))
                            .and_then(|text| serde_json::from_str(&text).ok())
                            .unwrap_or_default()
                    });
                    let bodies = ["pre", "", "post"]
                        .into_iter()
                        .filter_map(|stage| package["scripts"][format!("{stage}{word}")].as_str());
                    lines.extend(bodies.map(|body| (body.to_owned(), true)));
                }
            }
        }
        scripts
    }
}

fn files_run_by(command: &hayward_shell::Command) -> Vec<&str> {
    // As in `bash -euo pipefail test.sh` and `python3 -W error run.py`.
    let takes_value = |flag: &str| ["-o", "-eo", "-euo", "-euxo", "-W", "-X"].contains(&flag);
    let before = [""].into_iter().chain(command.args().iter().map(String::as_str));
    let operands = before
        .zip(command.args())
        .filter(|(before, word)| !word.starts_with('-') && !takes_value(before))
        .map(|(_, word)| word.as_str());
    match command.program().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "make" | "gmake" => {
            ["Makefile", "makefile", "GNUmakefile"].into_iter().chain(operands).collect()
        }
        "just" => vec!["justfile", "Justfile"],
        "sh" | "bash" | "dash" | "zsh" | "source" | "" | "python" | "node" | "ruby" | "perl"
        | "tsx" | "php" => operands.take(1).collect(),
        _ => command
            .words
            .first()
            .map(String::as_str)
            .filter(|word| word.contains('/'))
            .into_iter()
            .collect(),
    }
}

/// The shell code in a script: all of a shell script, and the recipes of a Makefile.
fn shell_in(path: &Path, text: &str) -> impl Iterator<Item = String> {
    let name =
        path.file_name().map(|name| name.to_string_lossy().to_lowercase()).unwrap_or_default();
    let is_shell = name.ends_with("sh")
        || text.lines().next().is_some_and(|first| first.starts_with("#!") && first.contains("sh"));
    let recipes = text.lines().filter(|line| {
        (name.ends_with("file") || name.ends_with(".mk")) && line.starts_with(['\t', ' '])
    });
    let recipes = recipes.map(|line| line.trim_start_matches(['\t', ' ', '@', '-']).to_owned());
    let included =
        text.lines().filter_map(|line| line.trim_start_matches('-').strip_prefix("include "));
    let lines: Vec<_> = recipes.chain(included.map(|files| format!("make -f {files}"))).collect();
    is_shell.then(|| text.to_owned()).into_iter().chain(lines)
}

/// Resolves `.` and `..`. A part that only the shell could work out, as in `$(dirname "$0")/x.sh`, is dropped.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(tidy.pop()),
            Component::Normal(name) if !name.to_string_lossy().contains(hayward_shell::HOLE) => {
                tidy.push(name)
            }
            _ => {}
        }
    }
    tidy
}
