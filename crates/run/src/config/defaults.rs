//! The gate and set-up of a project that has no `hayward.toml`, inferred from its files.

use std::path::Path;

use hayward_store::files;

use super::tiers::Tiers;

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Inferred {
    pub gates: Vec<String>,
    pub setup: Vec<String>,
}

pub fn infer(project: &Path) -> Inferred {
    let has = |name: &str| project.join(name).exists();
    let text = |name: &str| files::read_text(&project.join(name)).unwrap_or_default();
    let (mut gates, mut setup) = (Vec::new(), Vec::new());
    if has("Cargo.toml") {
        gates.push(if text("Cargo.toml").contains("[workspace]") {
            "cargo test --workspace"
        } else {
            "cargo test"
        });
    }
    let package: serde_json::Value =
        serde_json::from_str(&text("package.json")).unwrap_or_default();
    if package["scripts"]["test"]
        .as_str()
        .is_some_and(|script| !script.contains("no test specified"))
    {
        let needs_packages = ["dependencies", "devDependencies", "workspaces"]
            .iter()
            .any(|key| !package[key].is_null());
        let (install, test) = if has("pnpm-lock.yaml") {
            ("pnpm install --frozen-lockfile", "pnpm test")
        } else if has("yarn.lock") {
            (
                if has(".yarnrc.yml") {
                    "yarn install --immutable"
                } else {
                    "yarn install --frozen-lockfile"
                },
                "yarn test",
            )
        } else if has("bun.lock") || has("bun.lockb") {
            ("bun install --frozen-lockfile", "bun run test")
        } else if has("package-lock.json") {
            ("npm ci", "npm test")
        } else {
            ("npm install --no-package-lock", "npm test")
        };
        setup.extend(needs_packages.then_some(install));
        gates.push(test);
    }
    if has("go.mod") {
        gates.push("go test ./...");
    }
    let names_pytest =
        ["pyproject.toml", "setup.cfg", "tox.ini"].iter().any(|name| text(name).contains("pytest"));
    let pytest = if has("uv.lock") { "uv run pytest" } else { "python3 -m pytest" };
    if names_pytest || has("pytest.ini") || has("conftest.py") {
        gates.push(pytest);
    }
    let makefile = ["GNUmakefile", "makefile", "Makefile"].into_iter().find(|name| has(name));
    let makefile = makefile.map(text).unwrap_or_default();
    let mut fallbacks = [("test", "make test"), ("check", "make check")].into_iter();
    if gates.is_empty() {
        let make = fallbacks.find(|(target, _)| has_target(&makefile, target));
        gates.extend(make.map(|(_, gate)| gate).or_else(|| python_gate(project, pytest)));
    }
    let owned = |commands: Vec<&str>| commands.into_iter().map(str::to_owned).collect();
    Inferred { gates: owned(gates), setup: owned(setup) }
}

fn has_target(makefile: &str, target: &str) -> bool {
    let rules = makefile.lines().filter(|line| !line.starts_with(['\t', '#']));
    rules.filter_map(|line| line.split_once(':')).any(|(targets, rest)| {
        !rest.starts_with('=') && targets.split_whitespace().any(|name| name == target)
    })
}

/// For tests with no settings: pytest, unless unittest, which needs no install, finds them all.
fn python_gate(project: &Path, pytest: &'static str) -> Option<&'static str> {
    let places = [("", 1), ("tests", 4), ("test", 4)];
    let files = places.into_iter().flat_map(|(folder, depth)| {
        walkdir::WalkDir::new(project.join(folder)).max_depth(depth).into_iter().flatten()
    });
    let is_test = |name: &str| {
        name.starts_with("test_") && name.ends_with(".py") || name.ends_with("_test.py")
    };
    let tests: Vec<_> =
        files.filter(|file| file.file_name().to_str().is_some_and(is_test)).collect();
    let folder = tests.first()?.path().parent()?;
    let is_for_unittest = |file: &walkdir::DirEntry| {
        let text = files::read_text(file.path()).unwrap_or_default();
        file.path().parent() == Some(folder)
            && file.file_name().as_encoded_bytes().starts_with(b"test_")
            && text.contains("TestCase")
            && !text.contains("pytest")
            && !text.contains("\ndef test")
    };
    Some(match folder.strip_prefix(project).ok()?.to_str()? {
        _ if !tests.iter().all(is_for_unittest) => pytest,
        "" => "python3 -m unittest",
        "tests" | "test" if folder.join("__init__.py").exists() => "python3 -m unittest",
        "tests" => "python3 -m unittest discover -s tests",
        "test" => "python3 -m unittest discover -s test",
        _ => pytest,
    })
}

/// A first `hayward.toml`.
pub fn config_text(inferred: &Inferred) -> String {
    let line = |key: &str, commands: &[String], example: &str| match commands {
        [] => format!("# {key} = [\"{example}\"]"),
        _ => format!("{key} = {}", toml::Value::from(commands.to_vec())),
    };
    format!(
        "[run]\n# Commands that must exit 0 before any work is accepted.\n{}\n# Prepares a worktree.\n{}\n",
        line("gates", &inferred.gates, "make test"),
        line("setup", &inferred.setup, "npm ci"),
    )
}

pub fn has_tier_table(agents_md: &str) -> bool {
    !matches!(Tiers::parse(agents_md), Ok(None))
}

#[cfg(test)]
mod tests {
    #[test]
    fn infers_a_gate_that_the_project_can_run() {
        let case = "class T(unittest.TestCase): pass";
        for (files, gate) in [
            (&[("tests/test_a.py", case)][..], "python3 -m unittest discover -s tests"),
            (&[("tests/test_a.py", case), ("tests/__init__.py", "")], "python3 -m unittest"),
            (&[("test_a.py", case), ("test_b.py", "def test_b(): pass")], "python3 -m pytest"),
            (&[("tests/unit/test_a.py", "def test_a(): pass")], "python3 -m pytest"),
            (&[("Makefile", "lint test: calc\n"), ("test_a.py", case)], "make test"),
            (&[("Makefile", "test := 1\ncheck: calc\n")], "make check"),
        ] {
            let project = tempfile::tempdir().unwrap();
            for (name, text) in files {
                hayward_store::files::write_atomically(&project.path().join(name), text).unwrap();
            }
            assert_eq!(super::infer(project.path()).gates, [gate], "{files:?}");
        }
    }
}
