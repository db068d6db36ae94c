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
-- A resumed run that records the same verdict again adds nothing. Rows with no proof never clash.
CREATE UNIQUE INDEX evidence_by_content ON evidence (project, skill, hash, good, proof, note);
