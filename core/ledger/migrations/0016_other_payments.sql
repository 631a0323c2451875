-- Payments in Stripe that no bill held when they were listed. `payment` is a `ListedPayment`.
CREATE TABLE billonce.unmatched_payments (
  id text COLLATE "C" PRIMARY KEY,
  customer text COLLATE "C" NOT NULL,
  bill_key text COLLATE "C",
  created_at timestamptz NOT NULL,
  payment jsonb NOT NULL
);
CREATE INDEX ON billonce.unmatched_payments (customer);
CREATE INDEX ON billonce.unmatched_payments (bill_key) WHERE bill_key IS NOT NULL;

-- The next search fills in what was not kept.
INSERT INTO billonce.unmatched_payments
SELECT payment_intent, customer, bill_key, created_at, jsonb_build_object(
  'id', payment_intent, 'billKey', bill_key, 'run', NULL, 'invoices', NULL, 'references', NULL,
  'referencesCut', false, 'skipped', false, 'text', '', 'customer', customer,
  'amountMinor', amount_minor, 'currency', currency, 'status', status, 'charge', charge,
  'refundedMinor', refunded_minor, 'disputed', disputed,
  'createdAtMs', created_ms, 'intentCreatedAtMs', created_ms)
FROM billonce.strays, CAST(extract(epoch FROM created_at) * 1000 AS bigint) AS created_ms;
DROP TABLE billonce.strays CASCADE;

-- The span of each of Stripe's lists that has been searched, by Stripe's clock, and when the last
-- search began, by the ledger's. It starts empty: earlier searches missed charges, and kept no text.
DROP TABLE billonce.searched;
CREATE TABLE billonce.searched (
  list text PRIMARY KEY CHECK (list IN ('payment_intents', 'charges')),
  since timestamptz NOT NULL,
  until timestamptz NOT NULL,
  searched_at timestamptz NOT NULL
);

-- The suspected duplicates that its releases were shown. Null until the bill is first released.
ALTER TABLE billonce.bills ADD shown_payments text[];

-- What a bill collected although it had been skipped, in whole or in part.
CREATE TABLE billonce.overpayments (
  bill_key text COLLATE "C" PRIMARY KEY,
  amount_minor bigint NOT NULL
);
INSERT INTO billonce.overpayments
SELECT key, amount_minor FROM billonce.bills
WHERE status = 'paid' AND key IN (SELECT bill_key FROM billonce.bill_events WHERE action = 'skipped');

-- Payments that reconciliation doubted, and that an operator has let stand.
CREATE TABLE billonce.accepted_payments (
  run_id integer NOT NULL REFERENCES billonce.runs,
  payment text COLLATE "C" NOT NULL,
  actor text NOT NULL,
  at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (run_id, payment)
);
