-- Whose votes count, or the gold answers, changed after these labels were inferred.
ALTER TABLE label_sets ADD COLUMN outdated BOOLEAN NOT NULL DEFAULT FALSE;
