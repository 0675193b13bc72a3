-- How many votes each import brought, so that pages need not count millions.
CREATE TABLE import_counts (
    import_id    BIGINT NOT NULL REFERENCES imports (id) ON DELETE CASCADE,
    channel_id   BIGINT NOT NULL REFERENCES channels (id) ON DELETE CASCADE,
    annotator_id BIGINT REFERENCES annotators (id) ON DELETE CASCADE,
    value        BIGINT NOT NULL,
    votes        BIGINT NOT NULL
);
CREATE INDEX import_counts_import ON import_counts (import_id);
CREATE INDEX import_counts_annotator ON import_counts (annotator_id);
