//! Which skills an agent may load. One with no grant may load any.

use hayward_skills::{Scope, Skill, slug};
use hayward_store::{Error, Home, Project, Result, db};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Hash, Serialize, Deserialize)]
pub struct Grant {
    pub agent: String,
    pub skill: String,
}

/// Returns whether the grant is new.
pub fn grant(home: &Home, project: &Project, agent: &str, skill: &str) -> Result<bool> {
    write(home, "INSERT OR IGNORE INTO skill_grants VALUES (?, ?, ?)", project, agent, skill)
}

/// Returns whether there was such a grant.
pub fn revoke(home: &Home, project: &Project, agent: &str, skill: &str) -> Result<bool> {
    let sql = "DELETE FROM skill_grants WHERE project = ? AND agent = ? AND skill = ?";
    write(home, sql, project, agent, skill)
}

fn write(home: &Home, sql: &str, project: &Project, agent: &str, skill: &str) -> Result<bool> {
    let (agent, skill) = (agent_key(agent), slug(skill));
    if agent.is_empty() || skill.is_empty() {
        return Err(Error::usage("a grant needs the name of an agent and of a skill"));
    }
    Ok(db::open(home)?.execute(sql, [project.id(), agent, skill])? > 0)
}

pub fn list(home: &Home, project: &Project) -> Result<Vec<Grant>> {
    db::open_if_present(home)?.map_or(Ok(Vec::new()), |db| read(&db, project))
}

pub(crate) fn read(db: &Connection, project: &Project) -> Result<Vec<Grant>> {
    let sql = "SELECT agent, skill FROM skill_grants WHERE project = ? ORDER BY agent, skill";
    let read = |row: &rusqlite::Row| Ok(Grant { agent: row.get(0)?, skill: row.get(1)? });
    Ok(db.prepare(sql)?.query_map([project.id()], read)?.collect::<Result<_, _>>()?)
}

pub fn allow(grants: &[Grant], agent: &str, skill: &Skill) -> bool {
    let agent = agent_key(agent);
    let mut own = grants.iter().filter(|grant| grant.agent == agent).peekable();
    let folder = skill.folder.file_name().map(|name| slug(&name.to_string_lossy()));
    skill.scope == Scope::Builtin
        || own.peek().is_none()
        || own.any(|grant| grant.skill == skill.key || Some(&grant.skill) == folder.as_ref())
}

fn agent_key(agent: &str) -> String {
    agent.trim().to_lowercase()
}
