-- The close is the mean price over the period.
ALTER TABLE prices ADD COLUMN average BOOLEAN NOT NULL DEFAULT FALSE;
