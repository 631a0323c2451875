-- Up Migration

-- The one Stripe account and mode whose payments this ledger records.
CREATE TABLE billonce.account (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  stripe_account text NOT NULL,
  livemode boolean NOT NULL
);

CREATE DOMAIN billonce.status AS text CHECK (VALUE IN (
  'held', 'pending', 'unknown', 'processing', 'retrying', 'needs_customer',
  'paid', 'failed', 'cancelled', 'skipped', 'refunded', 'disputed'
));

-- Changes whenever this data may have been swapped for an older copy: a restart, a failover, or a
-- restore into a running server.
CREATE FUNCTION billonce.incarnation() RETURNS text LANGUAGE sql STABLE AS $$
  SELECT extract(epoch FROM pg_postmaster_start_time()) || '/'
    || pg_relation_filepath(to_regclass('billonce.bills'))
$$;

CREATE TABLE billonce.runs (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  series text NOT NULL CHECK (series ~ '^[a-z0-9][a-z0-9_-]*$'),
  period text NOT NULL CHECK (period ~ '^2\d{3}-(0[1-9]|1[0-2])$'),
  state text NOT NULL CHECK (state IN ('active', 'paused', 'halted', 'cancelled', 'revoked')),
  reason text,
  -- Set when the ledger is found restored: `resume` is then not enough.
  needs_approval boolean NOT NULL DEFAULT false,

  batched boolean NOT NULL,
  watch_declines boolean NOT NULL,
  retry_gaps_ms bigint[] NOT NULL,
  collect_until timestamptz NOT NULL,

  -- The incarnation in which Stripe was last searched for payments that the ledger lacks. Nothing
  -- is charged in any other.
  verified_in text,
  -- Only grows. The workflow remembers it, and so notices a ledger that has gone back in time.
  revision bigint NOT NULL DEFAULT 0,
  -- The workflow execution that drives the run. If another finds it set, that one was terminated.
  driver text,
  -- The workflow has nothing to do for now.
  idle boolean NOT NULL DEFAULT false,

  created_at timestamptz NOT NULL DEFAULT now(),
  -- When it was last approved, stopped or resumed.
  changed_at timestamptz NOT NULL DEFAULT now(),
  finished_at timestamptz,
  UNIQUE (series, period)
);

-- Who approved, stopped or restarted what, and why.
CREATE TABLE billonce.run_events (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  run_id integer NOT NULL REFERENCES billonce.runs,
  at timestamptz NOT NULL DEFAULT now(),
  action text NOT NULL,
  actor text NOT NULL,
  reason text,
  plan_id text
);
CREATE INDEX ON billonce.run_events (run_id);

-- The big tables name their run and bill without foreign keys: neither is ever deleted once it has
-- an attempt, and the check would cost a row lock for every write.
CREATE TABLE billonce.bills (
  key text COLLATE "C" NOT NULL,
  run_id integer NOT NULL,
  -- The order in which a run pages through its bills.
  seq bigint GENERATED ALWAYS AS IDENTITY,
  -- Grows with every write, so that a decision made on an old reading is refused.
  version integer NOT NULL DEFAULT 0,
  customer text COLLATE "C" NOT NULL,
  -- An approved row that cannot be a customer's bill: it matched nobody (`customer` is then the
  -- row's own text), or is at odds with the bill that the customer has. It is counted, never charged.
  set_aside boolean NOT NULL DEFAULT false,

  plan_id text NOT NULL,
  amount_minor bigint NOT NULL CHECK (amount_minor >= 0),
  currency text NOT NULL,
  details jsonb NOT NULL,

  status billonce.status NOT NULL,
  reason text,
  -- 'infinity' while the bill is held.
  due_at timestamptz,
  closing jsonb,

  create_number integer NOT NULL DEFAULT 1,
  payment_intent text COLLATE "C",
  -- By Stripe's clock.
  intent_created_at timestamptz,
  canceled_intents text[] NOT NULL DEFAULT '{}',
  charge text,
  attempt integer NOT NULL DEFAULT 1,
  payment_method text,
  declined jsonb,
  barred_methods text[] NOT NULL DEFAULT '{}',
  faults integer NOT NULL DEFAULT 0,
  paid_at timestamptz,
  refunded_minor bigint NOT NULL DEFAULT 0,

  CONSTRAINT one_bill_per_key PRIMARY KEY (key),
  CONSTRAINT open_bills_are_never_forgotten CHECK ((due_at IS NOT NULL) = (status IN (
    'held', 'pending', 'unknown', 'processing', 'retrying', 'needs_customer'
  ))),
  CONSTRAINT closed_bills_have_no_live_intent CHECK (
    status NOT IN ('failed', 'cancelled', 'skipped') OR payment_intent IS NULL
  ),
  CONSTRAINT money_moves_only_on_a_stored_intent CHECK (
    status NOT IN ('unknown', 'processing', 'paid', 'refunded', 'disputed')
    OR payment_intent IS NOT NULL
  ),
  CONSTRAINT set_aside_rows_are_never_charged CHECK (
    NOT set_aside OR (status IN ('held', 'failed', 'cancelled', 'skipped') AND payment_intent IS NULL)
  ),
  CONSTRAINT refunds_fit_the_payment CHECK (refunded_minor BETWEEN 0 AND amount_minor)
) WITH (fillfactor = 80);

CREATE UNIQUE INDEX one_bill_per_customer ON billonce.bills (customer, run_id) WHERE NOT set_aside;
CREATE UNIQUE INDEX one_bill_per_intent ON billonce.bills (payment_intent)
  WHERE payment_intent IS NOT NULL;
CREATE INDEX bills_of_run ON billonce.bills (run_id, seq);
CREATE INDEX open_bills ON billonce.bills (run_id, seq) WHERE due_at IS NOT NULL;
CREATE INDEX closing_bills ON billonce.bills (run_id) WHERE closing IS NOT NULL;
CREATE INDEX bills_with_a_reason ON billonce.bills (run_id, seq) WHERE reason IS NOT NULL;
CREATE INDEX set_aside_rows ON billonce.bills (customer, run_id) WHERE set_aside;

-- A row is the claim. It is committed before the confirm is sent, and closed by its outcome.
CREATE TABLE billonce.attempts (
  bill_key text COLLATE "C" NOT NULL,
  number integer NOT NULL,
  claimed_at timestamptz NOT NULL DEFAULT now(),

  committed_at timestamptz,
  prior_status billonce.status,
  payment_intent text,
  payment_method text,

  closed_at timestamptz,
  outcome text,
  reason text,
  charge text,
  request_id text,
  CONSTRAINT one_claim_per_attempt PRIMARY KEY (bill_key, number)
) WITH (fillfactor = 60);

CREATE TABLE billonce.bill_history (
  bill_key text COLLATE "C" NOT NULL,
  -- The bill's version after the move.
  version integer NOT NULL,
  at timestamptz NOT NULL DEFAULT now(),
  from_status billonce.status NOT NULL,
  to_status billonce.status NOT NULL,
  reason text,
  PRIMARY KEY (bill_key, version)
);

-- The same table as billing/statuses.ts; a test holds the two together.
CREATE TABLE billonce.moves (
  from_status billonce.status,
  to_status billonce.status,
  PRIMARY KEY (from_status, to_status)
);
INSERT INTO billonce.moves
SELECT from_status, unnest(string_to_array(to_statuses, ' ')) FROM (VALUES
  ('held', 'pending needs_customer unknown processing paid failed cancelled skipped'),
  ('pending', 'held needs_customer unknown processing paid failed cancelled skipped'),
  ('unknown', 'held pending needs_customer retrying processing paid failed cancelled skipped'),
  ('processing', 'held pending needs_customer retrying paid failed cancelled skipped'),
  ('retrying', 'held pending needs_customer unknown processing paid failed cancelled skipped'),
  ('needs_customer', 'held pending retrying unknown processing paid failed cancelled skipped'),
  ('failed', 'held pending needs_customer skipped processing paid'),
  ('cancelled', 'held pending needs_customer skipped processing paid'),
  ('skipped', 'processing paid'),
  ('paid', 'refunded disputed'),
  ('refunded', 'paid disputed'),
  ('disputed', 'paid refunded')
) AS listed (from_status, to_statuses);

-- Differences that add up to each run's totals, so that reading them costs the same at any size.
-- Writers only append, and so never wait for each other; the workflow folds the rows together.
CREATE TABLE billonce.tallies (
  run_id integer NOT NULL,
  currency text NOT NULL,
  status billonce.status NOT NULL,
  bills bigint NOT NULL,
  amount_minor bigint NOT NULL,
  refunded_minor bigint NOT NULL
);
CREATE INDEX ON billonce.tallies (run_id);

CREATE FUNCTION billonce.tally_rows() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  sign constant integer := CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END;
BEGIN
  INSERT INTO billonce.tallies
  SELECT run_id, currency, status,
    sign * count(*), sign * sum(amount_minor), sign * sum(refunded_minor)
  FROM touched GROUP BY 1, 2, 3;
  RETURN NULL;
END $$;

CREATE TRIGGER tally_inserts AFTER INSERT ON billonce.bills REFERENCING NEW TABLE AS touched
  FOR EACH STATEMENT EXECUTE FUNCTION billonce.tally_rows();
CREATE TRIGGER tally_deletes AFTER DELETE ON billonce.bills REFERENCING OLD TABLE AS touched
  FOR EACH STATEMENT EXECUTE FUNCTION billonce.tally_rows();

-- Every update passes through here, so no query can make an illegal move or leave no history.
-- Its plans are cached from the first call, and a nested loop that suits one row would take hours
-- over a million.
CREATE FUNCTION billonce.record_moves() RETURNS trigger LANGUAGE plpgsql
SET enable_nestloop = off SET jit = off AS $$
DECLARE
  breach text;
BEGIN
  SELECT key || ' ' || problem INTO breach FROM (
    SELECT key, CASE
      WHEN was.status <> is_now.status AND moves.to_status IS NULL
        THEN 'cannot move from ' || was.status || ' to ' || is_now.status
      WHEN was.payment_intent IS NULL OR was.payment_intent = ANY (is_now.canceled_intents)
        THEN NULL
      WHEN (was.payment_intent, was.amount_minor, was.currency)
        IS DISTINCT FROM (is_now.payment_intent, is_now.amount_minor, is_now.currency)
        THEN 'cannot change while its PaymentIntent is live'
    END AS problem
    FROM was JOIN is_now USING (key)
    LEFT JOIN billonce.moves ON (from_status, to_status) = (was.status, is_now.status)
  ) AS checked WHERE problem IS NOT NULL;
  IF FOUND THEN
    RAISE check_violation USING MESSAGE = 'bill ' || breach;
  END IF;

  INSERT INTO billonce.bill_history (bill_key, version, from_status, to_status, reason)
  SELECT key, is_now.version, was.status, is_now.status, is_now.reason
  FROM was JOIN is_now USING (key) WHERE was.status <> is_now.status;

  INSERT INTO billonce.tallies
  SELECT run_id, currency, status, sum(sign), sum(sign * amount_minor), sum(sign * refunded_minor)
  FROM (
    SELECT 1 AS sign, run_id, currency, status, amount_minor, refunded_minor FROM is_now
    UNION ALL SELECT -1, run_id, currency, status, amount_minor, refunded_minor FROM was
  ) AS changes
  GROUP BY 1, 2, 3
  HAVING (sum(sign), sum(sign * amount_minor), sum(sign * refunded_minor)) <> (0, 0, 0);
  RETURN NULL;
END $$;

CREATE TRIGGER record_moves AFTER UPDATE ON billonce.bills
  REFERENCING OLD TABLE AS was NEW TABLE AS is_now
  FOR EACH STATEMENT EXECUTE FUNCTION billonce.record_moves();

-- Live or paid PaymentIntents that Stripe has listed and that no bill holds: ours, from a ledger
-- since lost or a create since abandoned (they have a bill key), and payments made by other tools.
CREATE TABLE billonce.strays (
  payment_intent text COLLATE "C" PRIMARY KEY,
  bill_key text COLLATE "C",
  customer text COLLATE "C" NOT NULL,
  amount_minor bigint NOT NULL,
  currency text NOT NULL,
  -- Stripe's status when it was last listed.
  status text NOT NULL,
  charge text,
  refunded_minor bigint NOT NULL,
  disputed boolean NOT NULL,
  created_at timestamptz NOT NULL
);
CREATE INDEX ON billonce.strays (bill_key) WHERE bill_key IS NOT NULL;
CREATE INDEX ON billonce.strays (customer);

-- The span of Stripe's PaymentIntents that has been searched for strays. A restore takes it back
-- along with the bills, so the part that the ledger has forgotten is searched again.
CREATE TABLE billonce.searched (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  since timestamptz NOT NULL,
  until timestamptz NOT NULL
);

-- A comparison of one run with Stripe and the vault. A later one clears it away after a day.
CREATE TABLE billonce.reconciliations (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  run_id integer NOT NULL REFERENCES billonce.runs,
  started_at timestamptz NOT NULL DEFAULT now(),
  finished_at timestamptz,
  -- Differences that it put right from what Stripe proves, and those that need a person.
  recorded integer,
  remaining integer
);

CREATE TABLE billonce.differences (
  reconciliation_id integer NOT NULL REFERENCES billonce.reconciliations ON DELETE CASCADE,
  kind text NOT NULL,
  recorded boolean NOT NULL,
  customer text NOT NULL,
  amount_minor bigint NOT NULL,
  currency text NOT NULL,
  payment_intent text,
  detail text NOT NULL
);
CREATE INDEX ON billonce.differences (reconciliation_id);

-- The bills whose PaymentIntent a reconciliation has seen so far. It is here, and not in memory,
-- because a run can have millions.
CREATE UNLOGGED TABLE billonce.reconciled_bills (
  reconciliation_id integer NOT NULL,
  seq bigint NOT NULL,
  PRIMARY KEY (reconciliation_id, seq)
);
