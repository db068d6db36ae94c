-- What came of using a skill: a run's verdict with its proof bundle, or `skills feedback`.
CREATE TABLE evidence (
    project TEXT NOT NULL,
    skill TEXT NOT NULL,
    hash TEXT NOT NULL,
    good INTEGER NOT NULL,
    source TEXT NOT NULL,
    proof TEXT,
    note TEXT NOT NULL,
    at INTEGER NOT NULL
);
-- A run's note names its slice, so a resumed run that records the same verdict again adds nothing.
CREATE UNIQUE INDEX evidence_by_slice ON evidence (project, skill, hash, good, note) WHERE source = 'run';
