-- Up Migration

ALTER TABLE billonce.refunds
  DROP CONSTRAINT refunds_status_check,
  ADD CONSTRAINT refunds_status_check CHECK (status IN (
    'waiting', 'unknown', 'pending', 'succeeded', 'failed', 'dropped', 'stopped', 'held'
  )),
  -- Stripe's ids of the refunds made outside billonce that an operator has said this one is not.
  ADD in_addition_to text[] NOT NULL DEFAULT '{}';
