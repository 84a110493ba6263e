-- A "record" or "result" column holds JSON. The other columns repeat what queries need from it.

CREATE TABLE runs (
    id              ${key} PRIMARY KEY,
    sequence        BIGINT NOT NULL UNIQUE,
    name            TEXT NOT NULL,
    team            ${key} NOT NULL,
    submitter       ${key} NOT NULL,
    state           TEXT NOT NULL,
    table_delivered BOOLEAN NOT NULL DEFAULT FALSE,
    record          TEXT NOT NULL
);

-- Sparse: a task has no row until an attempt of it ends, it hits the cache, or it is cancelled by name.
CREATE TABLE tasks (
    run         ${key} NOT NULL,
    step        ${key} NOT NULL,
    number      BIGINT NOT NULL,
    state       TEXT NOT NULL,
    failures    BIGINT NOT NULL,
    losses      BIGINT NOT NULL,
    evictions   BIGINT NOT NULL,
    has_metrics BOOLEAN NOT NULL,
    undelivered BOOLEAN NOT NULL,
    cache_key   ${key},
    identity    ${key},
    ended_at    BIGINT NOT NULL,
    result      TEXT,
    PRIMARY KEY (run, step, number)
);
CREATE INDEX tasks_by_cache_key ON tasks (cache_key, ended_at) WHERE cache_key IS NOT NULL;
CREATE INDEX tasks_by_identity ON tasks (identity) WHERE identity IS NOT NULL;
CREATE INDEX tasks_undelivered ON tasks (run, step, number) WHERE undelivered;

CREATE TABLE attempts (
    run    ${key} NOT NULL,
    step   ${key} NOT NULL,
    task   BIGINT NOT NULL,
    number BIGINT NOT NULL,
    live   BOOLEAN NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (run, step, task, number)
);
CREATE INDEX attempts_live ON attempts (run, number) WHERE live;

-- The submitter's environment. It holds secrets.
CREATE TABLE environments (
    run    ${key} PRIMARY KEY,
    record TEXT NOT NULL
);

-- Files that a delivery wrote into users' folders, so that a later one can tell them from users' edits.
CREATE TABLE delivered_files (
    path   ${key} PRIMARY KEY,
    run    ${key} NOT NULL,
    stamp  TEXT NOT NULL,
    beside BOOLEAN NOT NULL
);
CREATE INDEX delivered_files_by_run ON delivered_files (run, beside);

-- Every place where pools have kept workspaces, so that clean-up still finds them after a config change.
CREATE TABLE sites (
    site ${key} PRIMARY KEY
);

-- What ties this database to its file store and its folders on nodes.
CREATE TABLE settings (
    name  ${key} PRIMARY KEY,
    value TEXT NOT NULL
);

-- One row, which says who leads a PostgreSQL store.
-- "term" is the key, so a write's FOR KEY SHARE holds up a takeover but no heartbeat.
CREATE TABLE leadership (
    term         BIGINT PRIMARY KEY,
    beat         BIGINT NOT NULL,
    home         TEXT,
    description  TEXT NOT NULL,
    lease_millis BIGINT NOT NULL
);
INSERT INTO leadership VALUES (0, 0, NULL, '', 0);

CREATE TABLE users (
    name   ${key} PRIMARY KEY,
    record TEXT NOT NULL
);

CREATE TABLE tokens (
    hash       ${key} PRIMARY KEY,
    id         ${key} NOT NULL UNIQUE,
    holder     ${key} NOT NULL,
    label      TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

-- The teams, and as "@NAME" the users, that may read stored content.
CREATE TABLE grants (
    hash   ${key} NOT NULL,
    holder ${key} NOT NULL,
    PRIMARY KEY (hash, holder)
);

CREATE TABLE audit (
    number ${serial},
    record TEXT NOT NULL
);

-- "writer" and "serial" name the last addition to a row, so that a batch that is written twice counts once.
CREATE TABLE usage (
    hour           BIGINT NOT NULL,
    team           ${key} NOT NULL,
    submitter      ${key} NOT NULL,
    pool           ${key} NOT NULL,
    cpu_seconds    DOUBLE PRECISION NOT NULL,
    gpu_seconds    DOUBLE PRECISION NOT NULL,
    memory_seconds DOUBLE PRECISION NOT NULL,
    writer         TEXT NOT NULL,
    serial         BIGINT NOT NULL,
    PRIMARY KEY (hour, team, submitter, pool)
);

-- Rented machines. One that is confirmed gone keeps its cost, and has no record.
CREATE TABLE machines (
    pool   ${key} NOT NULL,
    name   ${key} NOT NULL,
    cost   DOUBLE PRECISION NOT NULL,
    record TEXT,
    PRIMARY KEY (pool, name)
);

-- Datasets, models, background operations and notebooks.
CREATE TABLE catalogue (
    kind   ${key} NOT NULL,
    name   ${key} NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (kind, name)
);
