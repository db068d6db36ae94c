//! Where Codex keeps its hooks, and the two kinds of trust without which it skips them in silence.
//!
//! Hayward trusts its own hook, by hash, in the user's `config.toml`. Trusting the project would
//! also run whatever else the project configures, so that is left to the user.

use std::path::{Path, PathBuf};

use hayward_store::{Env, Project, Result, files};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use crate::Host;
use crate::hook::CODEX_CONTEXT_LIMIT;
use crate::wiring::{Editor, Obstacle, Places, hook_file, user_path};

const HOOKS_FILE: &str = ".codex/hooks.json";

fn user_folder(env: &Env) -> Result<PathBuf> {
    let folder = user_path(env, "CODEX_HOME", ".codex")?;
    // Trust is filed under the path as Codex spells it, and it resolves links only in this case.
    Ok(env.path("CODEX_HOME").and_then(|moved| moved.canonicalize().ok()).unwrap_or(folder))
}

fn config_path(env: &Env) -> Result<PathBuf> {
    Ok(user_folder(env)?.join("config.toml"))
}

pub(crate) fn places(env: &Env, project: &Project) -> Result<Places> {
    let user_folder = user_folder(env)?;
    Ok(Places {
        // A linked worktree's own copy is never read.
        local: project.main.join(HOOKS_FILE),
        shared: project.main.join(HOOKS_FILE),
        global: user_folder.join("hooks.json"),
        project_skills: project.root.join(".agents/skills"),
        user_skills: user_path(env, "HOME", "")?.join(".agents/skills"),
        user_folder,
    })
}

pub(crate) fn adapt(event: &str, hook: &mut Value) {
    if matches!(event, "PreToolUse" | "UserPromptSubmit") {
        hook["additionalContextLimit"] = CODEX_CONTEXT_LIMIT.into();
    }
}

fn snake_case(event: &str) -> String {
    let spaced = event.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c]));
    spaced.skip(1).collect::<String>().to_lowercase()
}

pub(super) fn trust_key(file: &Path, event: &str, group: usize, index: usize) -> String {
    format!("{}:{}:{group}:{index}", file.display(), snake_case(event))
}

/// The `currentHash` that Codex computes for a hook that has a timeout and no matcher.
pub(super) fn trusted_hash(event: &str, hook: &Value) -> String {
    let mut identity = json!({"event_name": snake_case(event), "hooks": [hook]});
    identity["hooks"][0]["async"] = false.into();
    identity.sort_all_objects();
    format!("sha256:{:x}", Sha256::digest(identity.to_string()))
}

/// The key and hash of each of Hayward's hooks in a file.
fn trust_entries(file: &Path) -> Result<Vec<(String, String)>> {
    let found = hook_file::find(Host::Codex, &hook_file::load(file)?).into_iter();
    let entry = |found: hook_file::Found| {
        let key = trust_key(file, &found.event, found.group, found.index);
        (key, trusted_hash(&found.event, &found.hook))
    };
    Ok(found.map(entry).collect())
}

/// The keys of the hooks that `init` wired for this user or project.
pub(super) fn wired_keys(env: &Env, project: &Project) -> Vec<String> {
    let files = places(env, project).into_iter().flat_map(|places| [places.global, places.local]);
    files.flat_map(|file| trust_entries(&file)).flatten().map(|(key, _)| key).collect()
}

pub(super) fn mcp_servers(env: &Env) -> Result<Vec<String>> {
    let config = load_config(env)?;
    let servers = config.get("mcp_servers").and_then(Item::as_table_like);
    Ok(servers.into_iter().flat_map(TableLike::iter).map(|(name, _)| name.to_owned()).collect())
}

pub(crate) fn activate(
    env: &Env,
    project: &Project,
    file: &Path,
    editor: &mut Editor,
) -> Result<()> {
    if file.starts_with(&project.main) && project.root != project.main {
        // In a linked worktree it looks for hooks only if the worktree has this folder too.
        editor.make_folders(&project.root.join(HOOKS_FILE))?;
    }
    let (config, entries) = (config_path(env)?, trust_entries(file)?);
    let with = |text: &str| {
        edit_config(&config, text, |root| {
            let state = table(table(root, "hooks")?, "state")?;
            for (key, hash) in &entries {
                let entry = table(state, key)?;
                if entry.get("trusted_hash").and_then(Item::as_str) != Some(hash) {
                    entry.insert("trusted_hash", toml_edit::value(hash));
                }
            }
            Some(())
        })
    };
    editor.add(&config, &trust_label(file), with, |text| without_trust(&config, text, &entries))
}

pub(crate) fn deactivate(
    env: &Env,
    project: &Project,
    file: &Path,
    editor: &mut Editor,
) -> Result<()> {
    editor.remove_folders(&project.root.join(HOOKS_FILE));
    let (config, entries) = (config_path(env)?, trust_entries(file)?);
    editor.remove(&config, &trust_label(file), |text| without_trust(&config, text, &entries))
}

fn trust_label(file: &Path) -> String {
    format!("trust for the hook in {}", file.display())
}

fn without_trust(config: &Path, text: &str, entries: &[(String, String)]) -> Result<String> {
    if entries.is_empty() {
        return Ok(text.to_owned());
    }
    edit_config(config, text, |root| {
        let state =
            root.get_mut("hooks").and_then(|hooks| hooks.as_table_like_mut()?.get_mut("state"));
        if let Some(state) = state.and_then(Item::as_table_like_mut) {
            entries.iter().for_each(|(key, _)| drop(state.remove(key)));
        }
        Some(())
    })
}

/// The text after a change to its tables. The text itself, to the byte, if nothing changed.
fn edit_config(
    path: &Path,
    text: &str,
    change: impl FnOnce(&mut dyn TableLike) -> Option<()>,
) -> Result<String> {
    let mut config: DocumentMut = text.parse().map_err(|cause| hook_file::bad(path, cause))?;
    let before = config.to_string();
    change(config.as_table_mut())
        .ok_or_else(|| hook_file::bad(path, "`hooks.state` is not a table"))?;
    Ok(match config.to_string() {
        after if after == before => text.to_owned(),
        after if text.contains("\r\n") => after.replace("\r\n", "\n").replace('\n', "\r\n"),
        after => after,
    })
}

/// The table under a key, made if it is missing. It is written only once it holds a value.
fn table<'a>(parent: &'a mut dyn TableLike, key: &str) -> Option<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(key, Item::Table(table));
    }
    parent.get_mut(key)?.as_table_like_mut()
}

fn load_config(env: &Env) -> Result<DocumentMut> {
    let path = config_path(env)?;
    let text = files::read_text_if_present(&path)?.unwrap_or_default();
    text.parse().map_err(|cause| hook_file::bad(&path, cause))
}

pub(crate) fn obstacles(env: &Env, project: &Project, file: &Path) -> Result<Vec<Obstacle>> {
    let config = load_config(env)?;
    let setting = |keys: &[&str]| keys.iter().try_fold(config.as_item(), |item, key| item.get(key));
    let text = |keys: &[&str]| setting(keys).and_then(Item::as_str);
    let is_off = |keys: &[&str]| setting(keys).and_then(Item::as_bool) == Some(false);
    let entries = trust_entries(file)?;

    let mut obstacles = Vec::from_iter(hook_file::needs_plain_json(Host::Codex, file)?);
    if is_off(&["features", "hooks"]) {
        obstacles
            .push(Obstacle::new("all hooks are switched off", "run `codex features enable hooks`"));
    }
    if entries.iter().any(|(key, _)| is_off(&["hooks", "state", key, "enabled"])) {
        obstacles
            .push(Obstacle::new("the hook is switched off", "turn it on under `/hooks` in Codex"));
    }
    if entries
        .iter()
        .any(|(key, hash)| text(&["hooks", "state", key, "trusted_hash"]) != Some(hash))
    {
        obstacles.push(Obstacle::new("the hook is not trusted", "run `hayward init --host codex`"));
    }
    if file != user_folder(env)?.join("hooks.json") {
        let level = |folder: &PathBuf| text(&["projects", folder.to_str()?, "trust_level"]);
        if level(&project.root).or(level(&project.main)) != Some("trusted") {
            let fix = "start `codex` here and trust the folder, or pass --trust to `codex exec`";
            obstacles
                .push(Obstacle::new("this project is not trusted, so its hooks are skipped", fix));
        }
        if !project.root.join(".codex").is_dir() {
            obstacles.push(Obstacle::new(
                "this worktree has no .codex folder",
                "run `hayward init --host codex`",
            ));
        }
    }
    Ok(obstacles)
}
