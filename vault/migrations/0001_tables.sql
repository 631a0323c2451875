SET LOCAL search_path = billonce_vault;

CREATE TABLE grants (
  id text PRIMARY KEY,
  -- Null for a grant that was closed before it was ever opened.
  kind text CHECK (kind IN ('payments', 'refunds')),
  label text NOT NULL,
  -- Opened by the worker's token under a ceiling, and not touched by the admin since.
  delegated boolean NOT NULL DEFAULT false,
  bill_count integer NOT NULL DEFAULT 0,
  expires_at timestamptz NOT NULL,
  closed_at timestamptz,
  CONSTRAINT open_grant_has_kind CHECK (kind IS NOT NULL OR closed_at IS NOT NULL)
);

CREATE TABLE bills (
  -- No foreign key: put_bills checks the grant once a page, rather than once a row.
  grant_id text NOT NULL,
  key text COLLATE "C" NOT NULL,
  customer text NOT NULL,
  amount_minor bigint NOT NULL CHECK (amount_minor > 0),
  currency text NOT NULL,
  payment_intent text,
  -- A bill that is withdrawn while money is held against it stays, so that the cap covers that money.
  withdrawn boolean NOT NULL DEFAULT false,
  PRIMARY KEY (grant_id, key)
);
CREATE INDEX bills_by_key ON bills USING hash (key);

CREATE TABLE ceilings (series text PRIMARY KEY, caps jsonb NOT NULL);

CREATE TABLE keys (
  id text COLLATE "C" PRIMARY KEY,
  label text NOT NULL,
  purpose text NOT NULL CHECK (purpose IN ('custom', 'grant', 'reader')),
  -- Grant and reader keys store nothing: their secret is derived from the id and a token.
  secret_hash bytea,
  grant_id text REFERENCES grants,
  -- What spend is counted under. A grant's keys share one budget, so reopening carries it over.
  budget text NOT NULL GENERATED ALWAYS AS (coalesce(grant_id, 'key/' || id)) STORED,
  allowed_endpoints text[] NOT NULL,
  daily_usd_cap_minor bigint,
  lifetime_caps jsonb NOT NULL DEFAULT '{}',
  per_customer_caps jsonb,
  allow_repeat_payments boolean NOT NULL DEFAULT false,
  refuse_random_idempotency_keys boolean NOT NULL DEFAULT false,
  created_at timestamptz NOT NULL DEFAULT now(),
  expires_at timestamptz,
  revoked_at timestamptz,
  CONSTRAINT custom_key_has_hash CHECK ((purpose = 'custom') = (secret_hash IS NOT NULL)),
  CONSTRAINT grant_key_has_grant CHECK ((purpose = 'grant') = (grant_id IS NOT NULL))
);
CREATE UNIQUE INDEX one_key_per_grant ON keys (grant_id) WHERE revoked_at IS NULL;
CREATE UNIQUE INDEX one_reader_key ON keys (purpose) WHERE purpose = 'reader' AND revoked_at IS NULL;

-- Running totals, so that checking a cap never sums rows.
CREATE TABLE totals (
  budget text NOT NULL,
  currency text NOT NULL,
  approved_minor bigint NOT NULL DEFAULT 0,
  used_minor bigint NOT NULL DEFAULT 0,
  PRIMARY KEY (budget, currency)
);

CREATE TABLE daily_totals (
  budget text NOT NULL,
  day date NOT NULL,
  used_minor bigint NOT NULL,
  PRIMARY KEY (budget, day)
);

-- idle: no money is moving, though a confirm could move it. void: none ever will.
CREATE TYPE standing AS ENUM ('idle', 'pending', 'paid', 'void');

-- What Stripe's answers have shown of PaymentIntents, charges and refunds.
CREATE TABLE objects (
  id text PRIMARY KEY,
  kind text NOT NULL CHECK (kind IN ('payments', 'refunds')),
  -- The PaymentIntent (or lone charge) that this object is, belongs to, or refunds.
  payment text NOT NULL,
  customer text,
  amount_minor bigint NOT NULL,
  currency text NOT NULL,
  bill_key text COLLATE "C",
  -- Made outside the vault with parameters that send the money to another account.
  diverted boolean NOT NULL,
  standing standing NOT NULL,
  recorded_at timestamptz NOT NULL
);
CREATE INDEX objects_that_hold_money ON objects (bill_key)
  WHERE bill_key IS NOT NULL AND standing IN ('pending', 'paid');

-- One payment's or refund's share of a budget.
CREATE TABLE reservations (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  budget text NOT NULL,
  -- Null until an answer names the object that a one-step request made.
  object_id text,
  bill_key text COLLATE "C",
  -- What a duplicate would have in common: a payment's customer, or a refund's payment.
  party text,
  amount_minor bigint NOT NULL CHECK (amount_minor >= 0),
  currency text NOT NULL,
  -- The UTC day whose cap it counts against, if the key has one.
  day date,
  state text NOT NULL CHECK (state IN ('reserved', 'spent', 'freed')),
  reserved_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE UNIQUE INDEX one_reservation_per_object ON reservations (object_id, budget)
  WHERE object_id IS NOT NULL;
CREATE INDEX reservations_by_bill ON reservations (bill_key, budget) WHERE bill_key IS NOT NULL;
CREATE INDEX reservations_by_party ON reservations (party, amount_minor) WHERE party IS NOT NULL;

-- One request that can move money, however often it is sent.
CREATE TABLE attempts (
  -- Of the budget, the idempotency key, the path and the parameters.
  digest text COLLATE "C" PRIMARY KEY,
  reservation_id bigint NOT NULL,
  -- Sends that may have moved money, or may yet, for all that the vault has seen.
  open_sends integer NOT NULL CHECK (open_sends >= 0),
  -- Stripe has stored a result under the idempotency key, and replays it.
  answered boolean NOT NULL DEFAULT false,
  first_sent_at timestamptz NOT NULL DEFAULT clock_timestamp(),
  -- When the latest send ended or, while that is not known, when it will have at the latest.
  ended_by timestamptz NOT NULL
);
CREATE INDEX attempts_by_reservation ON attempts (reservation_id);

-- The three tables below describe running processes, so they need not survive a database crash:
-- a send whose row is lost stays open in attempts.
CREATE UNLOGGED TABLE replicas (id uuid PRIMARY KEY, seen_at timestamptz NOT NULL);

CREATE UNLOGGED TABLE in_flight (
  idempotency_key text COLLATE "C" PRIMARY KEY,
  request_id uuid NOT NULL,
  replica_id uuid NOT NULL,
  locked_at timestamptz NOT NULL DEFAULT clock_timestamp(),
  expires_at timestamptz NOT NULL
);

-- One row for each endpoint, and one named '*' for all of them. Times are epoch milliseconds.
CREATE UNLOGGED TABLE pace (
  endpoint text PRIMARY KEY,
  next_slot_ms float8 NOT NULL DEFAULT 0,
  slowed_to float8 NOT NULL DEFAULT 1,
  slowed_at_ms float8 NOT NULL DEFAULT 0
);

-- The audit. A request is on disk before it leaves for Stripe; its answer is a row of its own.
CREATE TABLE requests (
  id uuid PRIMARY KEY,
  at timestamptz NOT NULL,
  key_id text COLLATE "C",
  caller text NOT NULL,
  endpoint text NOT NULL,
  customer text,
  amount_minor bigint,
  currency text,
  idempotency_key text,
  refusal text,
  possible_duplicate boolean NOT NULL
);

CREATE TABLE answers (
  request_id uuid PRIMARY KEY,
  stripe_status integer,
  stripe_request_id text,
  -- Set if a request that had passed its check was held back after all.
  refusal text
);

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION 'The vault''s audit is append-only';
END $$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON requests
  FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON answers
  FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
