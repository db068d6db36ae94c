//! Where Claude Code keeps its hooks, and what switches them off.

use std::path::Path;

use hayward_store::{Env, Project, Result};

use crate::Host;
use crate::wiring::{Obstacle, Places, hook_file, user_path};

pub(crate) fn places(env: &Env, project: &Project) -> Result<Places> {
    let user_folder = user_path(env, "CLAUDE_CONFIG_DIR", ".claude")?;
    Ok(Places {
        // The main checkout's copy serves every worktree.
        local: project.main.join(".claude/settings.local.json"),
        shared: project.root.join(".claude/settings.json"),
        global: user_folder.join("settings.json"),
        project_skills: project.root.join(".claude/skills"),
        user_skills: user_folder.join("skills"),
        user_folder,
    })
}

pub(crate) fn obstacles(places: &Places, wired: &Path) -> Result<Vec<Obstacle>> {
    let mut obstacles = Vec::from_iter(hook_file::needs_plain_json(Host::Claude, wired)?);
    // The first of these files that has the setting decides.
    let decided = [&places.local, &places.shared, &places.global]
        .into_iter()
        .find_map(|file| Some((file, hook_file::load(file).ok()?["disableAllHooks"].as_bool()?)));
    if let Some((file, true)) = decided {
        let fix = format!("remove `disableAllHooks` from {}", file.display());
        obstacles.push(Obstacle::new("all hooks are switched off", fix));
    }
    Ok(obstacles)
}
