-- Times are Unix milliseconds. Outside text is kept as bytes, which hold NUL and keep their order.

-- Each change of owner or risk level is a new row; the last one is in force.
CREATE TABLE agents (
    seq         INTEGER PRIMARY KEY,
    name        text NOT NULL,
    owner       text NOT NULL,
    risk_level  text NOT NULL CHECK (risk_level IN ('low', 'medium', 'high')),
    set_by      text NOT NULL,
    recorded_at bigint NOT NULL
);
CREATE INDEX agents_by_name ON agents (name, seq);

CREATE TABLE card_versions (
    raw_hash  text PRIMARY KEY,
    card_hash text NOT NULL,
    raw       blob NOT NULL
) WITHOUT ROWID;

CREATE TABLE contracts (
    agent        text NOT NULL,
    version      integer NOT NULL,
    card_url     text NOT NULL,
    card_hash    text NOT NULL,
    content_hash text NOT NULL,
    endpoint     text NOT NULL,
    approved_by  text NOT NULL,
    approved_at  bigint NOT NULL,
    body         blob NOT NULL,
    PRIMARY KEY (agent, version)
) WITHOUT ROWID;

CREATE TABLE test_cases (
    agent   text NOT NULL,
    version integer NOT NULL,
    id      text NOT NULL,
    kind    text NOT NULL,
    body    blob NOT NULL,
    PRIMARY KEY (agent, version, id),
    FOREIGN KEY (agent, version) REFERENCES contracts (agent, version)
) WITHOUT ROWID;

CREATE TABLE attestations (
    seq              INTEGER PRIMARY KEY,
    id               text NOT NULL UNIQUE,
    request_key      text NOT NULL UNIQUE,
    agent            text NOT NULL,
    pool             text NOT NULL,
    queue            text NOT NULL,
    plan             blob NOT NULL,
    policy           blob,
    baseline         blob,
    planned          integer NOT NULL,
    phase            text NOT NULL DEFAULT 'open' CHECK (phase IN ('open', 'closing', 'closed')),
    status           text NOT NULL DEFAULT 'queued',
    reason           blob,
    cancel_requested integer NOT NULL DEFAULT 0,
    budget_limit     integer NOT NULL,
    cost_total       integer NOT NULL DEFAULT 0 CHECK (cost_total <= budget_limit),
    model_budget     integer NOT NULL,
    model_calls      integer NOT NULL DEFAULT 0 CHECK (model_calls <= model_budget),
    passed           integer NOT NULL DEFAULT 0,
    failed           integer NOT NULL DEFAULT 0,
    inconclusive     integer NOT NULL DEFAULT 0,
    finished_at      bigint NOT NULL DEFAULT 0
);
CREATE INDEX attestations_by_agent ON attestations (agent, seq);
CREATE INDEX attestations_unfinished ON attestations (queue) WHERE phase <> 'closed';

-- The id is the run key: attestations.seq * 2^20 + the run's ordinal, which stands for test case and attempt.
CREATE TABLE runs (
    id             INTEGER PRIMARY KEY,
    verdict        text NOT NULL CHECK (verdict IN ('pass', 'fail', 'inconclusive')),
    latency_ms     double precision NOT NULL,
    first_event_ms double precision NOT NULL,
    tries          integer NOT NULL,
    cause          text NOT NULL,
    findings       text NOT NULL,
    sha256         blob NOT NULL
);

CREATE TABLE transcripts (
    id   INTEGER PRIMARY KEY,
    body blob NOT NULL
);

-- Revision 0 is the policy's decision; each human decision adds one.
CREATE TABLE decisions (
    attestation bigint NOT NULL REFERENCES attestations (seq),
    revision    integer NOT NULL,
    outcome     text NOT NULL CHECK (outcome IN ('approve', 'flag', 'block')),
    body        blob NOT NULL,
    PRIMARY KEY (attestation, revision)
) WITHOUT ROWID;

-- Envelopes and the reports that they sign, compressed with zstd. This table keeps its rowid, or a search would read
-- whole bodies to compare keys.
CREATE TABLE documents (
    attestation bigint NOT NULL REFERENCES attestations (seq),
    revision    integer NOT NULL,
    name        text NOT NULL,
    body        blob NOT NULL,
    PRIMARY KEY (attestation, name, revision)
);

-- Working tables follow. A try's id is runs.id * 32 + its number.
CREATE TABLE tries (
    id       INTEGER PRIMARY KEY,
    token    text NOT NULL,
    worker   text NOT NULL,
    outcome  text NOT NULL DEFAULT '',
    retry_at bigint NOT NULL DEFAULT 0,
    body     blob
);

CREATE TABLE queues (
    name       text PRIMARY KEY,
    holder     text NOT NULL,
    expires_at bigint NOT NULL
);

-- INSERT OR REPLACE deletes without firing delete triggers, so inserts are guarded too.
CREATE TRIGGER agents_no_update BEFORE UPDATE ON agents BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER agents_no_delete BEFORE DELETE ON agents BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER agents_no_replace BEFORE INSERT ON agents WHEN EXISTS (SELECT 1 FROM agents WHERE seq = NEW.seq) BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER card_versions_no_update BEFORE UPDATE ON card_versions BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER card_versions_no_delete BEFORE DELETE ON card_versions BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER card_versions_no_replace BEFORE INSERT ON card_versions WHEN EXISTS (SELECT 1 FROM card_versions WHERE raw_hash = NEW.raw_hash) BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER contracts_no_update BEFORE UPDATE ON contracts BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER contracts_no_delete BEFORE DELETE ON contracts BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER contracts_no_replace BEFORE INSERT ON contracts WHEN EXISTS (SELECT 1 FROM contracts WHERE agent = NEW.agent AND version = NEW.version) BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER test_cases_no_update BEFORE UPDATE ON test_cases BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER test_cases_no_delete BEFORE DELETE ON test_cases BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER test_cases_no_replace BEFORE INSERT ON test_cases WHEN EXISTS (SELECT 1 FROM test_cases WHERE agent = NEW.agent AND version = NEW.version AND id = NEW.id) BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER runs_no_update BEFORE UPDATE ON runs BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER runs_no_delete BEFORE DELETE ON runs BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER runs_no_replace BEFORE INSERT ON runs WHEN EXISTS (SELECT 1 FROM runs WHERE id = NEW.id) BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER transcripts_no_update BEFORE UPDATE ON transcripts BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER transcripts_no_delete BEFORE DELETE ON transcripts BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER transcripts_no_replace BEFORE INSERT ON transcripts WHEN EXISTS (SELECT 1 FROM transcripts WHERE id = NEW.id) BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER decisions_no_update BEFORE UPDATE ON decisions BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER decisions_no_delete BEFORE DELETE ON decisions BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER decisions_no_replace BEFORE INSERT ON decisions WHEN EXISTS (SELECT 1 FROM decisions WHERE attestation = NEW.attestation AND revision = NEW.revision) BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER documents_no_update BEFORE UPDATE ON documents BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER documents_no_delete BEFORE DELETE ON documents BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER documents_no_replace BEFORE INSERT ON documents WHEN EXISTS (SELECT 1 FROM documents WHERE rowid = NEW.rowid OR (attestation = NEW.attestation AND name = NEW.name AND revision = NEW.revision)) BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER attestations_no_update BEFORE UPDATE ON attestations WHEN OLD.phase = 'closed' OR NEW.seq <> OLD.seq OR NEW.id <> OLD.id OR NEW.request_key <> OLD.request_key BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER attestations_no_delete BEFORE DELETE ON attestations BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
CREATE TRIGGER attestations_no_replace BEFORE INSERT ON attestations WHEN EXISTS (SELECT 1 FROM attestations WHERE seq = NEW.seq OR id = NEW.id OR request_key = NEW.request_key) BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END;
