-- What a run's delivery has replaced in a user's folders. The content is in the file store for as long as the run.
-- "version" tells apart the files that stood at one path at different times.
CREATE TABLE replaced_files (
    run     ${key} NOT NULL,
    path    ${key} NOT NULL,
    version ${key} NOT NULL,
    kept_at BIGINT NOT NULL,
    record  TEXT NOT NULL,
    PRIMARY KEY (run, path, version)
);

-- Where a run's results went instead, because a later run had taken its results folder.
ALTER TABLE runs ADD COLUMN delivered_to TEXT;
