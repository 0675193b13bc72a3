-- The crowd's counted votes, kept by the vote writer, so that pages need not count millions.
CREATE TABLE crowd_counts (
    annotator_id BIGINT NOT NULL REFERENCES annotators (id) ON DELETE CASCADE,
    channel_id   BIGINT NOT NULL REFERENCES channels (id) ON DELETE CASCADE,
    value        BIGINT NOT NULL,
    votes        BIGINT NOT NULL,
    PRIMARY KEY (annotator_id, channel_id, value)
);
INSERT INTO crowd_counts (annotator_id, channel_id, value, votes)
    SELECT v.annotator_id, i.channel_id, v.value, count(*) FROM votes v JOIN items i ON i.id = v.item_id
    WHERE v.task_id IS NOT NULL AND v.counted GROUP BY 1, 2, 3;
