-- Up Migration

-- The same request has the same key in any ledger. The amount is left out on purpose: with it, a
-- corrected command would refund again.
CREATE FUNCTION billonce.refund_key(bill_key text, part integer) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT left(encode(sha256(convert_to(bill_key || ':refund:' || part, 'UTF8')), 'hex'), 32)
$$;

-- Each refund that was asked for, and what became of it.
CREATE TABLE billonce.refunds (
  key text COLLATE "C" NOT NULL,
  run_id integer NOT NULL,
  bill_key text COLLATE "C" NOT NULL,
  -- 0 gives back all that is left of the payment. Partial refunds are numbered from 1.
  part integer NOT NULL CHECK (part >= 0),
  -- Grows with every write, so that a decision made on an old reading is refused.
  version integer NOT NULL DEFAULT 0,
  payment_intent text COLLATE "C" NOT NULL,
  amount_minor bigint NOT NULL CHECK (amount_minor > 0),
  currency text NOT NULL,

  -- Why it was asked for.
  reason text,
  requested_by text NOT NULL,
  requested_at timestamptz NOT NULL DEFAULT now(),
  -- False from a stop until it is asked for again.
  approved boolean NOT NULL DEFAULT true,

  status text NOT NULL DEFAULT 'waiting' CHECK (status IN (
    'waiting', 'unknown', 'pending', 'succeeded', 'failed', 'dropped', 'stopped'
  )),
  -- Why it has that status.
  detail text,
  stripe_refund text,
  -- 'infinity' while the payment has not yet succeeded.
  due_at timestamptz,
  looks integer NOT NULL DEFAULT 0,
  send_number integer NOT NULL DEFAULT 1,
  earlier_failures integer NOT NULL DEFAULT 0,
  doubt_until timestamptz,

  CONSTRAINT one_refund_per_key PRIMARY KEY (key),
  CONSTRAINT one_refund_per_part UNIQUE (bill_key, part),
  CONSTRAINT open_refunds_are_never_forgotten CHECK (
    (due_at IS NOT NULL) = (status IN ('waiting', 'unknown', 'pending'))
  ),
  CONSTRAINT only_stripe_says_refunded CHECK (
    status NOT IN ('pending', 'succeeded') OR stripe_refund IS NOT NULL
  )
) WITH (fillfactor = 80);

CREATE INDEX refunds_of_run ON billonce.refunds (run_id);
CREATE INDEX open_refunds ON billonce.refunds (run_id, due_at) WHERE due_at IS NOT NULL;
