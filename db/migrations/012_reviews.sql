-- A settled answer fixes its item's label as a gold one does, but checks no annotator.
ALTER TABLE gold ADD COLUMN settled BOOLEAN NOT NULL DEFAULT FALSE;

-- Disputed or flagged items that a researcher has seen, and left to the crowd.
CREATE TABLE dismissals (
    item_id BIGINT PRIMARY KEY REFERENCES items (id) ON DELETE CASCADE
);
