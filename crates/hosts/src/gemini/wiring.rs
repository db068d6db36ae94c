//! Where Gemini CLI keeps its hooks, and whether it trusts a folder enough to run them.

use std::path::{Path, PathBuf};

use hayward_store::{Env, Project, Result};
use serde_json::Value;

use crate::wiring::{Obstacle, Places, TIMEOUT_SECONDS, hook_file, user_path};

const HOOK_NAME: &str = "hayward";

pub(super) fn user_folder(env: &Env) -> Result<PathBuf> {
    Ok(user_path(env, "GEMINI_CLI_HOME", "")?.join(".gemini"))
}

pub(crate) fn places(env: &Env, project: &Project) -> Result<Places> {
    let user_folder = user_folder(env)?;
    let file = project.root.join(".gemini/settings.json");
    Ok(Places {
        local: file.clone(),
        shared: file,
        global: user_folder.join("settings.json"),
        project_skills: project.root.join(".agents/skills"),
        user_skills: user_folder.with_file_name(".agents/skills"),
        user_folder,
    })
}

pub(crate) fn adapt(hook: &mut Value) {
    hook["timeout"] = (TIMEOUT_SECONDS * 1000).into();
    hook["name"] = HOOK_NAME.into();
}

pub(crate) fn obstacles(env: &Env, project: &Project, places: &Places) -> Result<Vec<Obstacle>> {
    let mut obstacles = Vec::new();
    let (own, users) = (hook_file::load(&places.local)?, hook_file::load(&places.global)?);
    let configs = [&own["hooksConfig"], &users["hooksConfig"]];
    if configs.iter().find_map(|config| config["enabled"].as_bool()) == Some(false) {
        let fix = "remove `hooksConfig.enabled` from .gemini/settings.json";
        obstacles.push(Obstacle::new("all hooks are switched off", fix));
    }
    if configs
        .iter()
        .filter_map(|config| config["disabled"].as_array())
        .flatten()
        .any(|name| name == HOOK_NAME)
    {
        let fix = "type `/hooks enable hayward` in Gemini CLI";
        obstacles.push(Obstacle::new("the hook is switched off", fix));
    }
    let is_trusted = match env.get("GEMINI_CLI_TRUST_WORKSPACE") {
        Some("true") => true,
        Some("false") => false,
        _ if users["security"]["folderTrust"]["enabled"] == false => true,
        _ => {
            let moved = env.path("GEMINI_CLI_TRUSTED_FOLDERS_PATH");
            let list = moved.unwrap_or_else(|| places.user_folder.join("trustedFolders.json"));
            trusts(&hook_file::load(&list)?, &project.root)
        }
    };
    if !is_trusted {
        let fix = "start `gemini` here and choose \"Trust folder\"";
        obstacles.push(Obstacle::new("this folder is not trusted, so no hook runs", fix));
    }
    Ok(obstacles)
}

/// Unlike the other hosts, it reads a project's settings only in the folder where it starts.
pub(crate) fn below_the_top(project: &Project, cwd: &Path) -> Option<Obstacle> {
    let fix = || {
        let top = project.root.display();
        format!("start `gemini` in {top}, or run `hayward init --global --host gemini`")
    };
    (cwd != project.root)
        .then(|| Obstacle::new("started in this subfolder, it runs no hook", fix()))
}

/// The longest rule that covers the folder decides.
fn trusts(rules: &Value, folder: &Path) -> bool {
    let covers = |(path, level): &(&String, &Value)| {
        let above = usize::from(*level == "TRUST_PARENT");
        let top = Path::new(path).ancestors().nth(above).and_then(|top| top.canonicalize().ok());
        top.is_some_and(|top| folder.starts_with(top))
    };
    let rules = rules.as_object().into_iter().flatten().filter(covers);
    rules.max_by_key(|(path, _)| path.len()).is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}
