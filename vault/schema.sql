-- The tables, types and indexes that the migrations build. For reading only: to bring it up to date,
-- run `npx vitest run test/core/ledger/schema-files.test.ts --update`.
-- Definitions: revision 4, digest 28b4a9fa031a5ea022c6b849f3425323f972b13fcee2ec5ced30964b082dd577

CREATE SCHEMA billonce_vault;

CREATE TYPE billonce_vault.claim AS (
	id uuid,
	key_id text,
	caller text,
	endpoint text,
	refusal text,
	action text,
	idempotency_key text,
	digest text,
	target text,
	customer text,
	party text,
	amount_minor bigint,
	currency text,
	bill_key text,
	possible_duplicate boolean,
	cap jsonb,
	audited_key text
);

CREATE TYPE billonce_vault.standing AS ENUM (
    'idle',
    'pending',
    'paid',
    'void'
);

CREATE TABLE billonce_vault.objects (
    id text NOT NULL,
    kind text NOT NULL,
    payment text NOT NULL,
    customer text,
    amount_minor bigint NOT NULL,
    currency text NOT NULL,
    bill_key text COLLATE pg_catalog."C",
    diverted boolean NOT NULL,
    standing billonce_vault.standing NOT NULL,
    recorded_at timestamp with time zone NOT NULL,
    CONSTRAINT objects_kind_check CHECK ((kind = ANY (ARRAY['payments'::text, 'refunds'::text])))
);

CREATE TYPE billonce_vault.report AS (
	request_id uuid,
	admitted_at timestamp with time zone,
	idempotency_key text,
	digest text,
	outcome text,
	replayed boolean,
	stripe_status integer,
	stripe_request_id text,
	refusal text,
	objects billonce_vault.objects[],
	all_refunds_of text,
	action text
);

CREATE TABLE billonce_vault.reservations (
    id bigint NOT NULL,
    budget text NOT NULL,
    object_id text,
    bill_key text COLLATE pg_catalog."C",
    party text,
    amount_minor bigint NOT NULL,
    currency text NOT NULL,
    day date,
    state text NOT NULL,
    reserved_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    CONSTRAINT reservations_amount_minor_check CHECK ((amount_minor >= 0)),
    CONSTRAINT reservations_state_check CHECK ((state = ANY (ARRAY['reserved'::text, 'spent'::text, 'freed'::text])))
);

CREATE TABLE billonce_vault.keys (
    id text NOT NULL COLLATE pg_catalog."C",
    label text NOT NULL,
    purpose text NOT NULL,
    secret_hash bytea,
    grant_id text,
    budget text GENERATED ALWAYS AS (COALESCE(grant_id, ('key/'::text || id))) STORED NOT NULL,
    allowed_endpoints text[] NOT NULL,
    daily_usd_cap_minor bigint,
    lifetime_caps jsonb DEFAULT '{}'::jsonb NOT NULL,
    per_customer_caps jsonb,
    allow_repeat_payments boolean DEFAULT false NOT NULL,
    refuse_random_idempotency_keys boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    revoked_at timestamp with time zone,
    CONSTRAINT custom_key_has_hash CHECK (((purpose = 'custom'::text) = (secret_hash IS NOT NULL))),
    CONSTRAINT grant_key_has_grant CHECK (((purpose = 'grant'::text) = (grant_id IS NOT NULL))),
    CONSTRAINT keys_purpose_check CHECK ((purpose = ANY (ARRAY['custom'::text, 'grant'::text, 'reader'::text])))
);

CREATE TABLE billonce_vault.bills (
    grant_id text NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    customer text NOT NULL,
    amount_minor bigint NOT NULL,
    currency text NOT NULL,
    payment_intent text,
    withdrawn boolean DEFAULT false NOT NULL,
    CONSTRAINT bills_amount_minor_check CHECK ((amount_minor > 0))
);

CREATE TABLE billonce_vault.grants (
    id text NOT NULL,
    kind text,
    label text NOT NULL,
    delegated boolean DEFAULT false NOT NULL,
    bill_count integer DEFAULT 0 NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    closed_at timestamp with time zone,
    series text,
    period text,
    CONSTRAINT grants_kind_check CHECK ((kind = ANY (ARRAY['payments'::text, 'refunds'::text]))),
    CONSTRAINT open_grant_has_kind CHECK (((kind IS NOT NULL) OR (closed_at IS NOT NULL))),
    CONSTRAINT period_has_one_grant CHECK (((num_nulls(series, period) = 2) OR (NOT (id IS DISTINCT FROM ((series || ':'::text) || period)))))
);

CREATE TABLE billonce_vault.attempts (
    digest text NOT NULL COLLATE pg_catalog."C",
    reservation_id bigint NOT NULL,
    open_sends integer NOT NULL,
    answered boolean DEFAULT false NOT NULL,
    first_sent_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    ended_by timestamp with time zone NOT NULL,
    CONSTRAINT attempts_open_sends_check CHECK ((open_sends >= 0))
);

CREATE UNLOGGED TABLE billonce_vault.pace (
    endpoint text NOT NULL,
    next_slot_ms double precision DEFAULT 0 NOT NULL,
    slowed_to double precision DEFAULT 1 NOT NULL,
    slowed_at_ms double precision DEFAULT 0 NOT NULL
);

CREATE TABLE billonce_vault.answers (
    request_id uuid NOT NULL,
    stripe_status integer,
    stripe_request_id text,
    refusal text
);

CREATE TABLE billonce_vault.ceilings (
    series text NOT NULL,
    caps jsonb NOT NULL,
    period_length text DEFAULT 'month'::text NOT NULL,
    CONSTRAINT ceilings_period_length_check CHECK ((period_length = ANY (ARRAY['month'::text, 'week'::text, 'day'::text])))
);

CREATE TABLE billonce_vault.daily_totals (
    budget text NOT NULL,
    day date NOT NULL,
    used_minor bigint NOT NULL
);

CREATE TABLE billonce_vault.definitions (
    only_row boolean DEFAULT true NOT NULL,
    revision integer NOT NULL,
    digest text NOT NULL,
    CONSTRAINT definitions_only_row_check CHECK (only_row)
);

CREATE UNLOGGED TABLE billonce_vault.in_flight (
    idempotency_key text NOT NULL COLLATE pg_catalog."C",
    request_id uuid NOT NULL,
    replica_id uuid NOT NULL,
    locked_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    expires_at timestamp with time zone NOT NULL
);

CREATE TABLE billonce_vault.migrations (
    id integer NOT NULL,
    name character varying(255) NOT NULL,
    run_on timestamp without time zone NOT NULL
);

CREATE SEQUENCE billonce_vault.migrations_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE billonce_vault.migrations_id_seq OWNED BY billonce_vault.migrations.id;

CREATE UNLOGGED TABLE billonce_vault.replicas (
    id uuid NOT NULL,
    seen_at timestamp with time zone NOT NULL
);

CREATE TABLE billonce_vault.requests (
    id uuid NOT NULL,
    at timestamp with time zone NOT NULL,
    key_id text COLLATE pg_catalog."C",
    caller text NOT NULL,
    endpoint text NOT NULL,
    customer text,
    amount_minor bigint,
    currency text,
    idempotency_key text,
    refusal text,
    possible_duplicate boolean NOT NULL
);

ALTER TABLE billonce_vault.reservations ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME billonce_vault.reservations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE billonce_vault.totals (
    budget text NOT NULL,
    currency text NOT NULL,
    approved_minor bigint DEFAULT 0 NOT NULL,
    used_minor bigint DEFAULT 0 NOT NULL
);

ALTER TABLE ONLY billonce_vault.migrations ALTER COLUMN id SET DEFAULT nextval('billonce_vault.migrations_id_seq'::regclass);

ALTER TABLE ONLY billonce_vault.answers
    ADD CONSTRAINT answers_pkey PRIMARY KEY (request_id);

ALTER TABLE ONLY billonce_vault.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (digest);

ALTER TABLE ONLY billonce_vault.bills
    ADD CONSTRAINT bills_pkey PRIMARY KEY (grant_id, key);

ALTER TABLE ONLY billonce_vault.ceilings
    ADD CONSTRAINT ceilings_pkey PRIMARY KEY (series);

ALTER TABLE ONLY billonce_vault.daily_totals
    ADD CONSTRAINT daily_totals_pkey PRIMARY KEY (budget, day);

ALTER TABLE ONLY billonce_vault.definitions
    ADD CONSTRAINT definitions_pkey PRIMARY KEY (only_row);

ALTER TABLE ONLY billonce_vault.grants
    ADD CONSTRAINT grants_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce_vault.in_flight
    ADD CONSTRAINT in_flight_pkey PRIMARY KEY (idempotency_key);

ALTER TABLE ONLY billonce_vault.keys
    ADD CONSTRAINT keys_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce_vault.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce_vault.objects
    ADD CONSTRAINT objects_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce_vault.pace
    ADD CONSTRAINT pace_pkey PRIMARY KEY (endpoint);

ALTER TABLE ONLY billonce_vault.replicas
    ADD CONSTRAINT replicas_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce_vault.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce_vault.reservations
    ADD CONSTRAINT reservations_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce_vault.totals
    ADD CONSTRAINT totals_pkey PRIMARY KEY (budget, currency);

CREATE INDEX attempts_by_reservation ON billonce_vault.attempts USING btree (reservation_id);

CREATE INDEX bills_by_key ON billonce_vault.bills USING hash (key);

CREATE INDEX objects_by_bill ON billonce_vault.objects USING hash (bill_key);

CREATE UNIQUE INDEX one_key_per_grant ON billonce_vault.keys USING btree (grant_id) WHERE (revoked_at IS NULL);

CREATE UNIQUE INDEX one_reader_key ON billonce_vault.keys USING btree (purpose) WHERE ((purpose = 'reader'::text) AND (revoked_at IS NULL));

CREATE UNIQUE INDEX one_reservation_per_object ON billonce_vault.reservations USING btree (object_id, budget) WHERE (object_id IS NOT NULL);

CREATE INDEX reservations_by_bill ON billonce_vault.reservations USING hash (bill_key);

CREATE INDEX reservations_by_party ON billonce_vault.reservations USING btree (party, amount_minor) WHERE (party IS NOT NULL);

ALTER TABLE ONLY billonce_vault.keys
    ADD CONSTRAINT keys_grant_id_fkey FOREIGN KEY (grant_id) REFERENCES billonce_vault.grants(id);
