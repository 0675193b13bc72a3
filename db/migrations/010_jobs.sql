-- Results that can be made again, each under a fingerprint of what it was made from.
CREATE TABLE memos (
    id       BIGSERIAL PRIMARY KEY,
    study_id BIGINT NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    name     TEXT NOT NULL,
    used     BIGINT NOT NULL,
    whole    BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX memos_name ON memos (study_id, name);

CREATE TABLE memo_parts (
    memo_id BIGINT NOT NULL REFERENCES memos (id) ON DELETE CASCADE,
    part    BIGINT NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (memo_id, part)
);

-- What a job is and how it stands. River queues it, by this id.
CREATE TABLE jobs (
    id       BIGSERIAL PRIMARY KEY,
    study_id BIGINT NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    kind     TEXT NOT NULL,
    title    TEXT NOT NULL,
    args     TEXT NOT NULL,
    seed     BIGINT NOT NULL,
    part     BOOLEAN NOT NULL,
    state    TEXT NOT NULL CHECK (state IN ('queued', 'running', 'done', 'failed', 'cancelled')),
    attempt  BIGINT NOT NULL DEFAULT 0,
    step     TEXT NOT NULL DEFAULT '',
    done     BIGINT NOT NULL DEFAULT 0,
    total    BIGINT NOT NULL DEFAULT 0,
    notes    TEXT NOT NULL DEFAULT '',
    problem  TEXT NOT NULL DEFAULT '',
    created  BIGINT NOT NULL,
    heard    BIGINT NOT NULL,
    result   TEXT NOT NULL DEFAULT ''
);
CREATE INDEX jobs_study ON jobs (study_id, part, id);
CREATE INDEX jobs_state ON jobs (state, heard);
