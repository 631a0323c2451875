-- Up Migration

-- Cards that are lost or stolen, and bank accounts that are closed. No bill is tried on one. The
-- fingerprint decides where it is known, and the id otherwise.
CREATE TABLE billonce.blocked_methods (
  customer text COLLATE "C" NOT NULL,
  payment_method text NOT NULL,
  -- Empty if Stripe gave none.
  fingerprint text NOT NULL,
  -- The decline that blocked it.
  code text NOT NULL,
  blocked_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (customer, payment_method, fingerprint)
);
CREATE INDEX ON billonce.blocked_methods (fingerprint);

INSERT INTO billonce.blocked_methods (customer, payment_method, fingerprint, code, blocked_at)
SELECT customer, attempts.payment_method, '', attempts.reason, coalesce(closed_at, now())
FROM billonce.attempts JOIN billonce.bills ON key = bill_key
WHERE outcome = 'declined' AND attempts.payment_method IS NOT NULL AND attempts.reason IN (
  'lost_card', 'stolen_card', 'pickup_card', 'payment_method_restricted',
  'account_closed', 'bank_account_closed', 'no_account', 'recipient_deceased')
  -- One that has paid since was replaced under the same id.
  AND NOT EXISTS (SELECT FROM billonce.attempts AS later WHERE later.outcome = 'succeeded'
    AND later.payment_method = attempts.payment_method AND later.closed_at > attempts.closed_at)
ON CONFLICT DO NOTHING;

-- How far Stripe's events have been read for changes to the methods that a plan found. Without a
-- row here, each of the plan's bills looks its method up.
CREATE TABLE billonce.method_checks (
  plan_id text PRIMARY KEY,
  -- When planning began.
  looked_up_at timestamptz NOT NULL,
  -- The last complete check, and the run's `changed_at` when that began.
  started_at timestamptz,
  finished_at timestamptz,
  run_changed_at timestamptz
);

-- Earlier plans did not record when they began.
INSERT INTO billonce.method_checks (plan_id, looked_up_at)
SELECT id, created_at - interval '1 day' FROM billonce.plans;

ALTER TABLE billonce.drafts ADD started_at timestamptz NOT NULL DEFAULT now();
ALTER TABLE billonce.draft_customers
  ADD fingerprint text,
  -- Why the customer has no method to charge.
  ADD no_method_reason text;
