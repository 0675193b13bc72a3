-- What has become of each source. Its settings are in its study's; the
-- fingerprint is of those that decide what it gives.
CREATE TABLE sources (
    id          BIGSERIAL PRIMARY KEY,
    study_id    BIGINT NOT NULL REFERENCES studies (id) ON DELETE CASCADE,
    fingerprint TEXT NOT NULL,
    channel     TEXT NOT NULL,
    added       BIGINT NOT NULL DEFAULT 0,
    checked     BIGINT,
    problem     TEXT NOT NULL DEFAULT '',
    UNIQUE (study_id, fingerprint)
);

-- The times, from starts up to ends, of which a source has given all that it has.
CREATE TABLE coverage (
    source_id BIGINT NOT NULL REFERENCES sources (id) ON DELETE CASCADE,
    starts    BIGINT NOT NULL,
    ends      BIGINT NOT NULL CHECK (ends > starts),
    PRIMARY KEY (source_id, starts)
);

-- The last day for which a study's daily update was queued.
CREATE TABLE daily_updates (
    study_id BIGINT PRIMARY KEY REFERENCES studies (id) ON DELETE CASCADE,
    day      BIGINT NOT NULL
);
