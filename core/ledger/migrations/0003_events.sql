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

-- How far Stripe's events have been read. A restore takes it back along with the bills.
CREATE TABLE billonce.event_cursor (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  -- When the last pass that reached the end of the list began.
  caught_up_at timestamptz NOT NULL,
  -- The newest event that has been read, and its time by Stripe's clock.
  event_id text,
  event_created_at timestamptz,
  -- The seconds before that event have been listed a second time.
  looked_behind boolean NOT NULL DEFAULT true,
  CONSTRAINT an_event_has_a_time CHECK ((event_id IS NULL) = (event_created_at IS NULL))
);

-- Events that disagree with a bill. Each stays until it has been acted on and the run woken.
CREATE TABLE billonce.notices (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  bill_key text COLLATE "C" NOT NULL,
  event_id text NOT NULL,
  kind text NOT NULL,
  -- The PaymentIntent or, for a new default payment method, the customer.
  subject text COLLATE "C" NOT NULL,
  -- The charge, the sum refunded or the payment method, as the event gave it.
  claim text,
  UNIQUE (bill_key, event_id)
);
