-- What has happened to bills, runs and plans. Rows are only ever added. There is one for every
-- payment, so a row leaves out what cannot change, and the view `events` puts that back.
CREATE TABLE billonce.event_log (
  -- Given on insert, so events do not commit in this order.
  seq bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  at timestamptz NOT NULL DEFAULT now(),
  id uuid NOT NULL,

  -- The bill as it then was, for an event about one.
  amount_minor bigint,
  refunded_minor bigint,
  version integer,
  bill_key text COLLATE "C",
  currency text,
  status billonce.status,
  previous_status billonce.status,
  reason text,
  payment_intent text,
  needs text,
  -- The payment method that a waiting bill was last declined on.
  declined jsonb,

  type text NOT NULL,
  -- The rest of the event's body.
  data jsonb
);
CREATE INDEX waiting_bill_events ON billonce.event_log (bill_key, seq) WHERE needs IS NOT NULL;

-- Each consumer's cursor: the ranges of `seq` that it has yet to read. The last is everything after
-- its newest event. Any others are gaps, which a transaction that is still open may fill.
CREATE TABLE billonce.event_consumers (
  name text PRIMARY KEY,
  unread int8range[] NOT NULL
);

-- Events that the webhook consumer has read, and that the receiver has yet to accept.
CREATE TABLE billonce.webhook_deliveries (
  seq bigint PRIMARY KEY,
  -- The next try, or the end of a worker's lease.
  due_at timestamptz NOT NULL,
  tries integer NOT NULL DEFAULT 0,
  -- Events of runs and plans go first, so that a halt never waits behind a million receipts.
  about_bill boolean NOT NULL,
  last_error text
);
CREATE INDEX deliveries_due ON billonce.webhook_deliveries (about_bill, due_at);

-- Nothing may be added to the outbox while it is carried over.
LOCK TABLE billonce.bills, billonce.receiver, billonce.outbox;
INSERT INTO billonce.event_log (seq, at, id, type, data) OVERRIDING SYSTEM VALUE
SELECT seq, at, substr(id, 5)::uuid, type, data FROM billonce.outbox;
INSERT INTO billonce.webhook_deliveries (seq, due_at, tries, about_bill, last_error)
SELECT seq, due_at, tries, about_bill, last_error FROM billonce.outbox;
SELECT setval(pg_get_serial_sequence('billonce.event_log', 'seq'), max(seq)) FROM billonce.event_log;
INSERT INTO billonce.event_consumers
SELECT 'webhooks', ARRAY[int8range((SELECT coalesce(max(seq), 0) + 1 FROM billonce.event_log), NULL)]
FROM billonce.receiver;

DROP TRIGGER announce_new_bills ON billonce.bills;
DROP TRIGGER announce_moves ON billonce.bills;
DROP TRIGGER announce_run_events ON billonce.run_events;
DROP TRIGGER announce_scheduled_plan ON billonce.scheduled_plans;
DROP FUNCTION billonce.announce_new_bills, billonce.announce_moves, billonce.announce_run_events,
  billonce.announce_scheduled_plan, billonce.bill_news, billonce.notification_id;
DROP TABLE billonce.outbox, billonce.receiver;
