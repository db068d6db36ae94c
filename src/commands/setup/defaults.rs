//! What `init` writes besides the hook, so that `run` needs no more set-up.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use hayward_hosts::Host;
use hayward_hosts::wiring::{Editor, Scope, Wiring, tier_table};
use hayward_run::{config, defaults};
use hayward_store::{Project, Result, files};

const AGENTS: &str = "AGENTS.md";
const SKILL: &str = "afk-orchestrator";
const LABEL: &str = "defaults";

pub fn lacks_tiers(project: &Project) -> Result<bool> {
    let text = files::read_text_if_present(&project.root.join(AGENTS))?;
    Ok(!text.is_some_and(|text| defaults::has_tier_table(&text)))
}

pub fn write_tiers(project: &Project, hosts: &[Host], editor: &mut Editor) -> Result<()> {
    let section =
        format!("## Hayward tiers\n\nThe agents that `hayward run` uses.\n\n{}", tier_table(hosts));
    let with = |text: &str| {
        let lead = match text {
            // Some hosts read CLAUDE.md only while there is no AGENTS.md.
            "" if project.root.join("CLAUDE.md").exists() => "Also follow CLAUDE.md.\n\n",
            "" => "",
            _ if text.ends_with('\n') => "\n",
            _ => "\n\n",
        };
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        Ok(text.to_owned() + &format!("{lead}{section}").replace('\n', line_end))
    };
    editor.add(&project.root.join(AGENTS), LABEL, with, as_it_is)
}

/// Returns what is left for the user if no gate could be inferred.
pub fn write_config(project: &Project, editor: &mut Editor) -> Result<Option<String>> {
    let inferred = defaults::infer(&project.root);
    let path = project.root.join(config::FILE);
    if path.symlink_metadata().is_ok() {
        return Ok(None);
    }
    editor.create(&path, LABEL, &defaults::config_text(&inferred))?;
    let step = format!("found no test command for runs: set `gates` in {}", config::FILE);
    Ok(inferred.gates.is_empty().then_some(step))
}

/// Clears away what a killed `init` or `uninit` left beside the defaults.
pub fn remove_drafts(project: &Project) -> Result<()> {
    [config::FILE, AGENTS].iter().try_for_each(|name| files::remove_draft(&project.root.join(name)))
}

/// Defaults that were edited or committed are the project's own by now, and stay.
pub fn take_back(project: &Project, editor: &mut Editor) -> Result<()> {
    remove_drafts(project)?;
    for name in [config::FILE, AGENTS] {
        let path = project.root.join(name);
        if editor.is_untouched(&path, LABEL)? && !is_committed(&path) {
            editor.remove(&path, LABEL, as_it_is)?;
        }
    }
    Ok(())
}

fn is_committed(path: &Path) -> bool {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let git = |args: &[&str]| {
        let mut git = Command::new("git");
        git.args(args).arg(&path).current_dir(path.parent().unwrap_or(&path));
        git.stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|exit| exit.success())
    };
    git(&["ls-files", "--error-unmatch", "--"]) && git(&["diff", "--quiet", "HEAD", "--"])
}

fn skill_file(skills: &Path) -> PathBuf {
    skills.join(SKILL).join("SKILL.md")
}

pub fn install_skill(
    wiring: &Wiring,
    scope: Scope,
    project: &Project,
    editor: &mut Editor,
) -> Result<()> {
    let Some(skill) = hayward_skills::builtin::find(SKILL) else { return Ok(()) };
    let file = skill_file(wiring.skills_folder(scope));
    editor.set_visibility(project, &file, scope)?;
    editor.create(&file, SKILL, &skill.text)
}

/// A copy that the user has edited stays.
pub fn remove_skill(skills: &Path, project: &Project, editor: &mut Editor) -> Result<()> {
    let file = skill_file(skills);
    let builtin = hayward_skills::builtin::find(SKILL).map(|skill| skill.text).unwrap_or_default();
    editor.remove(&file, SKILL, |text| {
        if text == builtin { Ok(String::new()) } else { as_it_is(text) }
    })?;
    editor.unhide(project, &file)
}

fn as_it_is(text: &str) -> Result<String> {
    Ok(text.to_owned())
}
