-- An empty `project` means every project.
CREATE TABLE skill_gate_rules (
    project TEXT NOT NULL DEFAULT '',
    id TEXT NOT NULL,
    skill TEXT,
    disabled INTEGER NOT NULL DEFAULT 0,
    exempt INTEGER NOT NULL DEFAULT 0,
    pattern TEXT,
    group_regex TEXT,
    tool TEXT,
    tool_prefix TEXT,
    tool_regex TEXT,
    command TEXT,
    command_prefix TEXT,
    command_regex TEXT,
    path TEXT,
    created_at INTEGER NOT NULL DEFAULT 0,
    updated_at INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (project, id)
) WITHOUT ROWID;

CREATE TABLE skill_grants (
    project TEXT NOT NULL,
    agent TEXT NOT NULL,
    skill TEXT NOT NULL,
    PRIMARY KEY (project, agent, skill)
) WITHOUT ROWID;
