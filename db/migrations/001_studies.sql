CREATE TABLE studies (
    id       BIGSERIAL PRIMARY KEY,
    name     TEXT NOT NULL UNIQUE,
    settings TEXT NOT NULL,
    revision BIGINT NOT NULL DEFAULT 1,
    created  BIGINT NOT NULL,
    deleted  BOOLEAN NOT NULL DEFAULT FALSE
);

-- A channel's settings are in its study's.
CREATE TABLE channels (
    id       BIGSERIAL PRIMARY KEY,
    study_id BIGINT NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    name     TEXT NOT NULL,
    items    BIGINT NOT NULL DEFAULT 0,
    UNIQUE (study_id, name)
);

-- One row a source that added something. An import commits its rows in short
-- transactions, and the live_ views hide them until it has finished.
CREATE TABLE imports (
    id              BIGSERIAL PRIMARY KEY,
    study_id        BIGINT NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    anonymous_votes BIGINT NOT NULL DEFAULT 0,
    abandoned       BOOLEAN NOT NULL DEFAULT FALSE,
    finished        BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX imports_study ON imports (study_id);
CREATE INDEX imports_pending ON imports (id) WHERE NOT finished;

-- name is the item's id in files; twin is a hash of its title, or zero where
-- it has no title or no time.
CREATE TABLE items (
    id         BIGINT PRIMARY KEY,
    study_id   BIGINT NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    channel_id BIGINT NOT NULL REFERENCES channels (id) ON DELETE CASCADE,
    import_id  BIGINT NOT NULL,
    name       TEXT NOT NULL,
    time       BIGINT,
    twin       BIGINT NOT NULL,
    source     TEXT NOT NULL,
    author     TEXT NOT NULL,
    score      DOUBLE PRECISION,
    replies    BIGINT,
    title      TEXT NOT NULL,
    body       TEXT NOT NULL
);
CREATE UNIQUE INDEX items_name ON items (study_id, name);
CREATE INDEX items_study ON items (study_id, id);
CREATE INDEX items_time ON items (channel_id, time, twin);
CREATE VIEW live_items AS
    SELECT * FROM items WHERE import_id NOT IN (SELECT id FROM imports WHERE NOT finished);

-- Further ids under which an item arrived.
CREATE TABLE item_aliases (
    study_id  BIGINT NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    name      TEXT NOT NULL,
    item_id   BIGINT NOT NULL REFERENCES items (id) ON DELETE CASCADE,
    import_id BIGINT NOT NULL,
    PRIMARY KEY (study_id, name)
);
CREATE INDEX item_aliases_item ON item_aliases (item_id);

-- Labels that came ready, in the classes of their file.
CREATE TABLE labels (
    item_id    BIGINT PRIMARY KEY REFERENCES items (id) ON DELETE CASCADE,
    study_id   BIGINT NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    import_id  BIGINT NOT NULL,
    value      TEXT NOT NULL,
    score      DOUBLE PRECISION,
    confidence DOUBLE PRECISION NOT NULL,
    votes      BIGINT NOT NULL
);
CREATE INDEX labels_study ON labels (study_id, item_id);
CREATE VIEW live_labels AS
    SELECT * FROM labels WHERE import_id NOT IN (SELECT id FROM imports WHERE NOT finished);

CREATE TABLE gold (
    item_id  BIGINT PRIMARY KEY REFERENCES items (id) ON DELETE CASCADE,
    study_id BIGINT NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    value    BIGINT NOT NULL
);
CREATE INDEX gold_study ON gold (study_id, item_id, value);

CREATE TABLE prices (
    study_id BIGINT NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    asset    TEXT NOT NULL,
    time     BIGINT NOT NULL,
    open     DOUBLE PRECISION,
    high     DOUBLE PRECISION,
    low      DOUBLE PRECISION,
    close    DOUBLE PRECISION,
    volume   DOUBLE PRECISION,
    spot     BOOLEAN NOT NULL,
    PRIMARY KEY (study_id, asset, time)
);
