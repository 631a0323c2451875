-- Up Migration

-- What people did to single bills, and why.
CREATE TABLE billonce.bill_events (
  bill_key text COLLATE "C" NOT NULL,
  at timestamptz NOT NULL DEFAULT now(),
  action text NOT NULL,
  actor text NOT NULL,
  reason text
);
CREATE INDEX ON billonce.bill_events (bill_key);
