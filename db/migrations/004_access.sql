-- What belongs to the install as a whole: its secrets and its public address.
CREATE TABLE install (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

-- Researchers. Annotators have no account, and nothing here refers to them.
CREATE TABLE accounts (
    id            BIGSERIAL PRIMARY KEY,
    name          TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    created       BIGINT NOT NULL
);

-- Sign-in links, sessions and API tokens, each stored as the SHA-256 of its
-- secret. One that stems from the command line has no account.
CREATE TABLE credentials (
    id         BIGSERIAL PRIMARY KEY,
    kind       TEXT NOT NULL CHECK (kind IN ('link', 'session', 'token')),
    hash       TEXT NOT NULL UNIQUE,
    account_id BIGINT REFERENCES accounts (id) ON DELETE CASCADE,
    name       TEXT NOT NULL,
    created    BIGINT NOT NULL,
    expires    BIGINT
);

-- Attempts counted against a rate limit, until the end of their window.
CREATE TABLE attempts (
    subject TEXT PRIMARY KEY,
    used    BIGINT NOT NULL,
    ends    BIGINT NOT NULL
);
CREATE INDEX attempts_ends ON attempts (ends);
