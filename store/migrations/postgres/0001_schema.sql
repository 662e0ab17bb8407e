-- Times are Unix milliseconds. Outside text is kept as bytes, which hold NUL and keep their order.

-- Each change of owner or risk level is a new row; the last one is in force.
CREATE TABLE agents (
    seq         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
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
    raw       bytea NOT NULL
);

CREATE TABLE contracts (
    agent        text NOT NULL,
    version      integer NOT NULL,
    card_url     text NOT NULL,
    card_hash    text NOT NULL,
    content_hash text NOT NULL,
    endpoint     text NOT NULL,
    approved_by  text NOT NULL,
    approved_at  bigint NOT NULL,
    body         bytea NOT NULL,
    PRIMARY KEY (agent, version)
);

CREATE TABLE test_cases (
    agent   text NOT NULL,
    version integer NOT NULL,
    id      text NOT NULL,
    kind    text NOT NULL,
    body    bytea NOT NULL,
    PRIMARY KEY (agent, version, id),
    FOREIGN KEY (agent, version) REFERENCES contracts (agent, version)
);

CREATE TABLE attestations (
    seq              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id               text COLLATE "C" NOT NULL UNIQUE,
    request_key      text NOT NULL UNIQUE,
    agent            text NOT NULL,
    pool             text NOT NULL,
    queue            text NOT NULL,
    plan             bytea NOT NULL,
    policy           bytea,
    baseline         bytea,
    planned          integer NOT NULL,
    phase            text NOT NULL DEFAULT 'open' CHECK (phase IN ('open', 'closing', 'closed')),
    status           text NOT NULL DEFAULT 'queued',
    reason           bytea,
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
    id             bigint PRIMARY KEY,
    verdict        text NOT NULL CHECK (verdict IN ('pass', 'fail', 'inconclusive')),
    latency_ms     double precision NOT NULL,
    first_event_ms double precision NOT NULL,
    tries          integer NOT NULL,
    cause          text NOT NULL,
    findings       text NOT NULL,
    sha256         bytea NOT NULL
);

CREATE TABLE transcripts (
    id   bigint PRIMARY KEY,
    body bytea NOT NULL
);

-- Revision 0 is the policy's decision; each human decision adds one.
CREATE TABLE decisions (
    attestation bigint NOT NULL REFERENCES attestations (seq),
    revision    integer NOT NULL,
    outcome     text NOT NULL CHECK (outcome IN ('approve', 'flag', 'block')),
    body        bytea NOT NULL,
    PRIMARY KEY (attestation, revision)
);

-- Envelopes and the reports that they sign, compressed with zstd.
CREATE TABLE documents (
    attestation bigint NOT NULL REFERENCES attestations (seq),
    revision    integer NOT NULL,
    name        text NOT NULL,
    body        bytea NOT NULL,
    PRIMARY KEY (attestation, name, revision)
);

-- Working tables follow. A try's id is runs.id * 32 + its number.
CREATE TABLE tries (
    id       bigint PRIMARY KEY,
    token    text NOT NULL,
    worker   text NOT NULL,
    outcome  text NOT NULL DEFAULT '',
    retry_at bigint NOT NULL DEFAULT 0,
    body     bytea
);

CREATE TABLE queues (
    name       text PRIMARY KEY,
    holder     text NOT NULL,
    expires_at bigint NOT NULL
);

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'evidence is append-only';
END $$;

CREATE TRIGGER agents_no_update BEFORE UPDATE ON agents FOR EACH ROW EXECUTE FUNCTION refuse_change();
CREATE TRIGGER agents_no_delete BEFORE DELETE ON agents FOR EACH ROW EXECUTE FUNCTION refuse_change();
CREATE TRIGGER agents_no_truncate BEFORE TRUNCATE ON agents EXECUTE FUNCTION refuse_change();
CREATE TRIGGER card_versions_no_update BEFORE UPDATE ON card_versions FOR EACH ROW EXECUTE FUNCTION refuse_change();
CREATE TRIGGER card_versions_no_delete BEFORE DELETE ON card_versions FOR EACH ROW EXECUTE FUNCTION refuse_change();
CREATE TRIGGER card_versions_no_truncate BEFORE TRUNCATE ON card_versions EXECUTE FUNCTION refuse_change();
CREATE TRIGGER contracts_no_update BEFORE UPDATE ON contracts FOR EACH ROW EXECUTE FUNCTION refuse_change();
CREATE TRIGGER contracts_no_delete BEFORE DELETE ON contracts FOR EACH ROW EXECUTE FUNCTION refuse_change();
CREATE TRIGGER contracts_no_truncate BEFORE TRUNCATE ON contracts EXECUTE FUNCTION refuse_change();
CREATE TRIGGER test_cases_no_update BEFORE UPDATE ON test_cases FOR EACH ROW EXECUTE FUNCTION refuse_change();
CREATE TRIGGER test_cases_no_delete BEFORE DELETE ON test_cases FOR EACH ROW EXECUTE FUNCTION refuse_change();
CREATE TRIGGER test_cases_no_truncate BEFORE TRUNCATE ON test_cases EXECUTE FUNCTION refuse_change();
CREATE TRIGGER runs_no_update BEFORE UPDATE ON runs FOR EACH ROW EXECUTE FUNCTION refuse_change();
CREATE TRIGGER runs_no_delete BEFORE DELETE ON runs FOR EACH ROW EXECUTE FUNCTION refuse_change();
CREATE TRIGGER runs_no_truncate BEFORE TRUNCATE ON runs EXECUTE FUNCTION refuse_change();
CREATE TRIGGER transcripts_no_update BEFORE UPDATE ON transcripts FOR EACH ROW EXECUTE FUNCTION refuse_change();
CREATE TRIGGER transcripts_no_delete BEFORE DELETE ON transcripts FOR EACH ROW EXECUTE FUNCTION refuse_change();
CREATE TRIGGER transcripts_no_truncate BEFORE TRUNCATE ON transcripts EXECUTE FUNCTION refuse_change();
CREATE TRIGGER decisions_no_update BEFORE UPDATE ON decisions FOR EACH ROW EXECUTE FUNCTION refuse_change();
CREATE TRIGGER decisions_no_delete BEFORE DELETE ON decisions FOR EACH ROW EXECUTE FUNCTION refuse_change();
CREATE TRIGGER decisions_no_truncate BEFORE TRUNCATE ON decisions EXECUTE FUNCTION refuse_change();
CREATE TRIGGER documents_no_update BEFORE UPDATE ON documents FOR EACH ROW EXECUTE FUNCTION refuse_change();
CREATE TRIGGER documents_no_delete BEFORE DELETE ON documents FOR EACH ROW EXECUTE FUNCTION refuse_change();
CREATE TRIGGER documents_no_truncate BEFORE TRUNCATE ON documents EXECUTE FUNCTION refuse_change();
CREATE TRIGGER attestations_no_update BEFORE UPDATE ON attestations FOR EACH ROW WHEN (OLD.phase = 'closed') EXECUTE FUNCTION refuse_change();
CREATE TRIGGER attestations_no_delete BEFORE DELETE ON attestations FOR EACH ROW EXECUTE FUNCTION refuse_change();
CREATE TRIGGER attestations_no_truncate BEFORE TRUNCATE ON attestations EXECUTE FUNCTION refuse_change();
