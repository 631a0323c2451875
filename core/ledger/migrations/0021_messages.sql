-- Customers who may be owed a message. What it says, if anything, is decided when it falls due.
CREATE TABLE billonce.mail_queue (
  customer text COLLATE "C" NOT NULL,
  -- The plan, for a notice ahead of its run. Empty for the customer's open bills.
  plan_id text NOT NULL DEFAULT '',
  -- The next look, or the end of a worker's lease.
  due_at timestamptz NOT NULL DEFAULT now(),
  -- Changes with each lease and each new event, so that a worker never clears what it has not seen.
  token uuid NOT NULL DEFAULT gen_random_uuid(),
  -- Looks in a row that had to be put off. It sets the back-off.
  delays integer NOT NULL DEFAULT 0,
  -- What an operator could fix, if that is why it waits.
  problem text,
  PRIMARY KEY (customer, plan_id)
);
CREATE INDEX mail_due ON billonce.mail_queue (due_at);

-- Each e-mail to a customer. Its text is not kept, since that holds a link.
CREATE TABLE billonce.messages (
  -- A hash of the news that it brings, so the same news cannot be stored or sent twice.
  id uuid PRIMARY KEY,
  customer text COLLATE "C" NOT NULL,
  -- The run that it counts against, which may not have been approved yet.
  series text NOT NULL,
  period text NOT NULL,
  kind text NOT NULL,
  -- `unknown` is committed before the submission. Only a `deferred` message is submitted again.
  status text NOT NULL CHECK (status IN ('unknown', 'sent', 'deferred', 'refused', 'no_address')),
  at timestamptz NOT NULL DEFAULT now(),
  address text,
  has_link boolean NOT NULL,
  detail text
);
CREATE INDEX messages_of_customer ON billonce.messages (customer, at);
CREATE INDEX unsent_messages ON billonce.messages (at) WHERE status <> 'sent';

-- The bills that a message names, and what it says of each. A notice ahead of a run names none.
CREATE TABLE billonce.message_bills (
  message_id uuid NOT NULL REFERENCES billonce.messages,
  bill_key text COLLATE "C" NOT NULL,
  need text NOT NULL,
  payment_method text,
  news text[] NOT NULL,
  PRIMARY KEY (message_id, bill_key)
);
CREATE INDEX messages_of_bill ON billonce.message_bills (bill_key);

-- What each run has used of its cap. Counting the messages for each new one would take quadratic time.
CREATE TABLE billonce.message_counts (
  series text NOT NULL,
  period text NOT NULL,
  messages integer NOT NULL,
  PRIMARY KEY (series, period)
);
