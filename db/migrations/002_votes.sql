-- study_id is NULL while the import that names the annotator is unfinished.
CREATE TABLE annotators (
    id       BIGSERIAL PRIMARY KEY,
    study_id BIGINT REFERENCES studies (id) ON DELETE CASCADE,
    name     TEXT NOT NULL,
    machine  BOOLEAN NOT NULL DEFAULT FALSE,
    left_out BOOLEAN NOT NULL DEFAULT FALSE,
    UNIQUE (study_id, name)
);

-- A vote has a task_id or, if it came from a file, an import_id.
CREATE TABLE votes (
    id           BIGSERIAL PRIMARY KEY,
    study_id     BIGINT NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    item_id      BIGINT NOT NULL REFERENCES items (id) ON DELETE CASCADE,
    annotator_id BIGINT REFERENCES annotators (id) ON DELETE CASCADE,
    task_id      BIGINT,
    import_id    BIGINT NOT NULL DEFAULT 0,
    value        BIGINT NOT NULL,
    time         BIGINT,
    seconds      DOUBLE PRECISION NOT NULL DEFAULT 0,
    counted      BOOLEAN NOT NULL DEFAULT TRUE,
    superseded   BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX votes_study ON votes (study_id, id);
CREATE INDEX votes_item ON votes (item_id);
CREATE INDEX votes_annotator ON votes (annotator_id) WHERE annotator_id IS NOT NULL;
CREATE VIEW live_votes AS
    SELECT * FROM votes WHERE import_id NOT IN (SELECT id FROM imports WHERE NOT finished);
