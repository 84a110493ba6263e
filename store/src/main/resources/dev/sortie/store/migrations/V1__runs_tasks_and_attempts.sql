-- A "record" or "result" column holds JSON. The other columns repeat what queries need from it.

CREATE TABLE runs (
    id              TEXT PRIMARY KEY,
    sequence        INTEGER NOT NULL UNIQUE,
    name            TEXT NOT NULL,
    state           TEXT NOT NULL,
    table_delivered INTEGER NOT NULL DEFAULT 0,
    record          TEXT NOT NULL
);
CREATE INDEX runs_by_name ON runs (name, sequence);

-- Sparse: a task has no row until an attempt of it ends, it hits the cache, or it is cancelled by name.
CREATE TABLE tasks (
    run         TEXT NOT NULL,
    step        TEXT NOT NULL,
    number      INTEGER NOT NULL,
    state       TEXT NOT NULL,
    failures    INTEGER NOT NULL,
    losses      INTEGER NOT NULL,
    evictions   INTEGER NOT NULL,
    has_metrics INTEGER NOT NULL,
    undelivered INTEGER NOT NULL,
    cache_key   TEXT,
    identity    TEXT,
    ended_at    INTEGER NOT NULL,
    result      TEXT,
    PRIMARY KEY (run, step, number)
);
CREATE INDEX tasks_by_cache_key ON tasks (cache_key, ended_at) WHERE cache_key IS NOT NULL;
CREATE INDEX tasks_by_identity ON tasks (identity) WHERE identity IS NOT NULL;
CREATE INDEX tasks_undelivered ON tasks (run, step, number) WHERE undelivered;

CREATE TABLE attempts (
    run    TEXT NOT NULL,
    step   TEXT NOT NULL,
    task   INTEGER NOT NULL,
    number INTEGER NOT NULL,
    live   INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (run, step, task, number)
);
CREATE INDEX attempts_live ON attempts (run, number) WHERE live;

-- Files that a delivery wrote into users' folders, so that a later one can tell them from users' edits.
CREATE TABLE delivered_files (
    path   TEXT PRIMARY KEY,
    run    TEXT NOT NULL,
    stamp  TEXT NOT NULL,
    beside INTEGER NOT NULL
);
CREATE INDEX delivered_files_by_run ON delivered_files (run, beside);

-- Every place where pools have kept workspaces, so that clean-up still finds them after a config change.
CREATE TABLE sites (
    site TEXT PRIMARY KEY
);

PRAGMA user_version = 1;
