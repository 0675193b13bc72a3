-- A study's inferred labels are those of its newest finished set.
CREATE TABLE label_sets (
    id       BIGSERIAL PRIMARY KEY,
    study_id BIGINT NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    method   TEXT NOT NULL,
    finished BIGINT
);

CREATE TABLE inferred_labels (
    label_set_id BIGINT NOT NULL REFERENCES label_sets (id) ON DELETE CASCADE,
    item_id      BIGINT NOT NULL REFERENCES items (id) ON DELETE CASCADE,
    value        TEXT NOT NULL,
    score        DOUBLE PRECISION,
    confidence   DOUBLE PRECISION NOT NULL,
    votes        BIGINT NOT NULL,
    distribution BYTEA,
    PRIMARY KEY (label_set_id, item_id)
);
CREATE INDEX inferred_labels_item ON inferred_labels (item_id);

CREATE TABLE runs (
    id          BIGSERIAL PRIMARY KEY,
    study_id    BIGINT NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    settings    TEXT NOT NULL,
    seed        BIGINT NOT NULL,
    fingerprint TEXT NOT NULL,
    created     BIGINT NOT NULL,
    finished    BIGINT
);
CREATE INDEX runs_study ON runs (study_id, id);

-- A file is stored in parts, so that none needs a long transaction.
CREATE TABLE run_files (
    run_id  BIGINT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    name    TEXT NOT NULL,
    part    BIGINT NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (run_id, name, part)
);
