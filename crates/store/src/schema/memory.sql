-- Ids are never used twice, so that a stale `memory rm` cannot hit a newer note.
CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    text TEXT NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('policy', 'advice')),
    author TEXT NOT NULL,
    -- JSON: [{path, hash}].
    cites TEXT NOT NULL,
    at INTEGER NOT NULL,
    UNIQUE (project, text, kind)
);
