//! OpenCode has no command hooks, so Hayward's is a plugin that calls the program.

use std::path::Path;

use hayward_store::{Env, Error, Project, Result};

use crate::wiring::{Obstacle, Places, Scope, user_path};

pub(super) const PLUGIN: &str = include_str!("plugin.js");
const SIGNATURE: &str = "// Written by `hayward init`";

pub(crate) fn places(env: &Env, project: &Project) -> Result<Places> {
    let user_folder = user_path(env, "XDG_CONFIG_HOME", ".config")?.join("opencode");
    let file = project.root.join(".opencode/plugins/hayward.js");
    Ok(Places {
        local: file.clone(),
        shared: file,
        global: user_folder.join("plugins/hayward.js"),
        project_skills: project.root.join(".agents/skills"),
        user_skills: user_path(env, "HOME", "")?.join(".agents/skills"),
        user_folder,
    })
}

pub(crate) fn with_plugin(path: &Path, text: &str) -> Result<String> {
    if text.lines().eq(PLUGIN.lines()) {
        return Ok(text.to_owned());
    }
    if without_plugin(text).trim().is_empty() {
        return Ok(PLUGIN.to_owned());
    }
    Err(Error::new("BAD_SETTINGS", format!("{} is not Hayward's plugin", path.display()))
        .hint("rename that file, then repeat the command"))
}

pub(crate) fn without_plugin(text: &str) -> String {
    if text.starts_with(SIGNATURE) { String::new() } else { text.to_owned() }
}

pub(crate) fn obstacles(env: &Env, scope: Scope) -> Vec<Obstacle> {
    let project_only = (scope != Scope::Global).then_some("OPENCODE_DISABLE_PROJECT_CONFIG");
    let switches = ["OPENCODE_PURE"].into_iter().chain(project_only);
    let set = switches.filter(|name| matches!(env.get(name), Some("1" | "true")));
    set.map(|name| Obstacle::new("the plugin is not loaded", format!("unset {name}"))).collect()
}
