-- Planning finds the runs with recent payments, and the carried bills, without reading other bills.
ALTER TABLE billonce.tallies ADD at timestamptz NOT NULL DEFAULT now();
CREATE INDEX carried_bills ON billonce.bills (run_id) WHERE reason ->> 'code' = 'carried';

-- Each customer whom an e-mail, name or key has matched in an approved plan.
CREATE TABLE billonce.aliases (
  alias text COLLATE "C" NOT NULL,
  customer text COLLATE "C" NOT NULL,
  PRIMARY KEY (alias, customer)
);
INSERT INTO billonce.aliases
SELECT DISTINCT alias, customer FROM billonce.plan_bills
WHERE alias IS NOT NULL
  AND plan_id IN (SELECT plan_id FROM billonce.run_events UNION SELECT plan_id FROM billonce.bills);
DROP INDEX billonce.plan_bills_by_alias;

-- For a search of a plan by invoice: each hash, with its customer's first line, under the hash's first
-- character. An index would have an entry to place for every row, among those of all earlier plans.
CREATE TABLE billonce.plan_references (
  plan_id text NOT NULL,
  initial text COLLATE "C" NOT NULL,
  hashes text[] COLLATE "C" NOT NULL,
  first_lines integer[] NOT NULL,
  PRIMARY KEY (plan_id, initial)
);
INSERT INTO billonce.plan_references
SELECT plan_id, left(hash, 1), array_agg(hash), array_agg((rows -> 0 -> 'line')::integer)
FROM billonce.plan_customers, jsonb_to_recordset(rows) AS each (hash text, reference text)
WHERE reference IS NOT NULL GROUP BY 1, 2;
ALTER TABLE billonce.plan_customers DROP hashes;

-- The terms of a plan's new charges, whose `plan_bills.details` is null. Approval moves them to the
-- bills. If a crash loses them first, they are worked out again from the plan's rows.
CREATE UNLOGGED TABLE billonce.plan_terms (
  plan_id text NOT NULL,
  key text COLLATE "C" NOT NULL,
  details jsonb NOT NULL,
  payment_method text,
  PRIMARY KEY (plan_id, key)
);
ALTER TABLE billonce.plan_bills ALTER details DROP NOT NULL;

-- From then on the plan counts for nothing, and its rows are deleted.
ALTER TABLE billonce.plans ADD pruned_at timestamptz;

-- These lack the estimates of the run's time. Reading a plan stores its summary again.
DELETE FROM billonce.plan_summaries;
