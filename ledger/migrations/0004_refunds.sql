-- Up Migration

-- Each refund that was asked for, and what became of it.
CREATE TABLE billonce.refunds (
  bill_key text COLLATE "C" NOT NULL,
  amount_minor bigint NOT NULL CHECK (amount_minor >= 0),
  -- waiting, unknown and pending are open; succeeded, failed, dropped and stopped are final.
  status text NOT NULL CHECK (status IN (
    'waiting', 'unknown', 'pending', 'succeeded', 'failed', 'dropped', 'stopped'
  )),
  stripe_refund text,
  -- Why it was asked for.
  reason text,
  -- Why it waits, failed or was dropped.
  detail text,
  requested_by text NOT NULL,
  requested_at timestamptz NOT NULL DEFAULT now()
);
