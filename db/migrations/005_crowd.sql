CREATE TABLE invites (
    id       BIGSERIAL PRIMARY KEY,
    study_id BIGINT NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    token    TEXT NOT NULL UNIQUE,
    note     TEXT NOT NULL,
    max_uses BIGINT NOT NULL,
    uses     BIGINT NOT NULL DEFAULT 0,
    created  BIGINT NOT NULL,
    expires  BIGINT,
    revoked  BOOLEAN NOT NULL DEFAULT FALSE,
    CHECK (max_uses = 0 OR uses <= max_uses)
);

-- An annotator who came by an invite. The panel_ columns are personal data.
CREATE TABLE participants (
    annotator_id    BIGINT PRIMARY KEY REFERENCES annotators (id) ON DELETE CASCADE,
    study_id        BIGINT NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    joined          BIGINT NOT NULL,
    seen            BIGINT NOT NULL,
    panel_id        TEXT NOT NULL,
    panel_session   TEXT NOT NULL,
    prolific        BOOLEAN NOT NULL,
    panel_status    TEXT NOT NULL DEFAULT '',
    panel_seconds   DOUBLE PRECISION NOT NULL DEFAULT 0,
    consented       BIGINT,
    instructed      BOOLEAN NOT NULL DEFAULT FALSE,
    practised       BIGINT NOT NULL DEFAULT 0,
    tested          BIGINT NOT NULL DEFAULT 0,
    test_right      BIGINT NOT NULL DEFAULT 0,
    -- How the last visit ended, and whether that is for good.
    outcome         TEXT NOT NULL DEFAULT '',
    closed          BOOLEAN NOT NULL DEFAULT FALSE,
    reason          TEXT NOT NULL DEFAULT '',
    -- Whether this submission has earned its code, and how many earlier ones did.
    earned          BOOLEAN NOT NULL DEFAULT FALSE,
    earned_before   BIGINT NOT NULL DEFAULT 0,
    quota_from      BIGINT NOT NULL DEFAULT 0,
    holding         BOOLEAN NOT NULL DEFAULT FALSE,
    turns           BIGINT NOT NULL DEFAULT 0,
    -- The rules of quality look only at later turns.
    pardoned        BIGINT NOT NULL DEFAULT 0,
    answered        BIGINT NOT NULL DEFAULT 0,
    skipped         BIGINT NOT NULL DEFAULT 0,
    gold            BIGINT NOT NULL DEFAULT 0,
    gold_right      BIGINT NOT NULL DEFAULT 0,
    checks          BIGINT NOT NULL DEFAULT 0,
    checks_right    BIGINT NOT NULL DEFAULT 0,
    suspicion       DOUBLE PRECISION NOT NULL DEFAULT 0,
    task_seconds    DOUBLE PRECISION NOT NULL DEFAULT 0,
    active_seconds  DOUBLE PRECISION NOT NULL DEFAULT 0,
    -- Nothing is left for this person up to these positions of the two lanes.
    fresh_cursor    BIGINT NOT NULL DEFAULT 0,
    reopened_cursor BIGINT NOT NULL DEFAULT 0,
    record          BYTEA
);
CREATE INDEX participants_study ON participants (study_id);
CREATE UNIQUE INDEX participants_panel ON participants (study_id, panel_id) WHERE panel_id <> '';

-- The last position given out in each lane, and the whole crowd's record.
CREATE TABLE queues (
    study_id BIGINT PRIMARY KEY REFERENCES studies (id) ON DELETE CASCADE,
    fresh    BIGINT NOT NULL,
    reopened BIGINT NOT NULL,
    record   BYTEA
);

-- An item that is open for voting, or was. free is wanted, less votes and held
-- tasks. An item starts in the fresh lane (0), and moves to the end of the
-- reopened lane (1) whenever free rises from zero.
CREATE TABLE samples (
    item_id    BIGINT PRIMARY KEY REFERENCES items (id) ON DELETE CASCADE,
    study_id   BIGINT NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    channel_id BIGINT NOT NULL REFERENCES channels (id) ON DELETE CASCADE,
    picked     BOOLEAN NOT NULL,
    lane       BIGINT NOT NULL DEFAULT 0,
    position   BIGINT NOT NULL,
    wanted     BIGINT NOT NULL,
    free       BIGINT NOT NULL CHECK (free >= 0),
    votes      BIGINT NOT NULL DEFAULT 0,
    learned    BOOLEAN NOT NULL DEFAULT FALSE,
    CHECK (votes + free <= wanted)
);
CREATE INDEX samples_free ON samples (study_id, lane, position) WHERE free > 0;

-- Running sums of samples.
CREATE TABLE sample_totals (
    channel_id BIGINT PRIMARY KEY REFERENCES channels (id) ON DELETE CASCADE,
    sampled    BIGINT NOT NULL,
    complete   BIGINT NOT NULL,
    votes      BIGINT NOT NULL,
    wanted     BIGINT NOT NULL
);

-- turn is zero while a task is held or lapsed, and then its rank among the
-- tasks that its annotator has closed. place orders the held ones.
CREATE TABLE tasks (
    id           BIGSERIAL PRIMARY KEY,
    annotator_id BIGINT NOT NULL REFERENCES annotators (id) ON DELETE CASCADE,
    item_id      BIGINT REFERENCES items (id) ON DELETE CASCADE,
    kind         TEXT NOT NULL,
    state        TEXT NOT NULL,
    place        BIGINT NOT NULL,
    turn         BIGINT NOT NULL DEFAULT 0,
    question     TEXT NOT NULL,
    expected     BIGINT NOT NULL,
    answer       BIGINT NOT NULL DEFAULT 0,
    seconds      DOUBLE PRECISION NOT NULL DEFAULT 0,
    reason       TEXT NOT NULL DEFAULT ''
);
CREATE UNIQUE INDEX tasks_item ON tasks (item_id, annotator_id);
CREATE INDEX tasks_turn ON tasks (annotator_id, turn);
CREATE INDEX tasks_flagged ON tasks (annotator_id) WHERE reason <> '';

-- One row a person in each export of bonuses.
CREATE TABLE bonuses (
    annotator_id BIGINT NOT NULL REFERENCES annotators (id) ON DELETE CASCADE,
    batch        BIGINT NOT NULL,
    cents        BIGINT NOT NULL CHECK (cents > 0),
    exported     BIGINT NOT NULL,
    PRIMARY KEY (annotator_id, batch)
);
