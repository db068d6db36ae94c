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
    let has_make_test = ["Makefile", "makefile", "GNUmakefile"].iter().any(|name| {
        text(name)
            .lines()
            .any(|line| line.split(':').next().is_some_and(|t| t.trim_end() == "test"))
    });
    let loose_tests = gates.is_empty() && !has_make_test && has_python_tests(project);
    if names_pytest || has("pytest.ini") || has("conftest.py") || loose_tests {
        gates.push(if has("uv.lock") { "uv run pytest" } else { "python3 -m pytest" });
    }
    if gates.is_empty() && has_make_test {
        gates.push("make test");
    }
    let owned = |commands: Vec<&str>| commands.into_iter().map(str::to_owned).collect();
    Inferred { gates: owned(gates), setup: owned(setup) }
}

fn has_python_tests(project: &Path) -> bool {
    let entries =
        ["", "tests", "test"].into_iter().filter_map(|folder| project.join(folder).read_dir().ok());
    entries.flatten().flatten().any(|entry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        name.starts_with("test_") && name.ends_with(".py") || name.ends_with("_test.py")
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
