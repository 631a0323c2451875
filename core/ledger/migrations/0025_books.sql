-- A copy of the whole Stripe account's balance transactions. Amounts are signed as in Stripe.
CREATE TABLE billonce.balance_transactions (
  id text COLLATE "C" PRIMARY KEY,
  created_at timestamptz NOT NULL,
  available_at timestamptz NOT NULL,
  balance_type text NOT NULL,
  category text NOT NULL,
  currency text NOT NULL,
  amount_minor bigint NOT NULL,
  fee_minor bigint NOT NULL,
  -- The part of the fee that is tax.
  tax_minor bigint NOT NULL,
  -- What the customer paid or got back, before any conversion.
  billed_minor bigint NOT NULL,
  billed_currency text NOT NULL,
  -- Between minor units.
  exchange_rate double precision,
  description text,
  source text COLLATE "C",
  payment_intent text COLLATE "C",
  -- Null for what is not billonce's.
  bill_key text COLLATE "C",
  -- The automatic payout that lists it.
  payout text COLLATE "C"
);
CREATE INDEX transactions_by_time ON billonce.balance_transactions (created_at, id);
CREATE INDEX transactions_by_availability ON billonce.balance_transactions (available_at);
CREATE INDEX transactions_of_payout ON billonce.balance_transactions (payout) WHERE payout IS NOT NULL;

-- The transactions, summed by quarter of an hour: in every time zone, a day starts on one. A trigger
-- keeps it.
CREATE TABLE billonce.balance_sums (
  starts_at timestamptz NOT NULL,
  balance_type text NOT NULL,
  category text NOT NULL,
  currency text NOT NULL,
  billed_currency text NOT NULL,
  has_bill boolean NOT NULL,
  transactions bigint NOT NULL,
  amount_minor bigint NOT NULL,
  fee_minor bigint NOT NULL,
  tax_minor bigint NOT NULL,
  billed_minor bigint NOT NULL,
  PRIMARY KEY (starts_at, balance_type, category, currency, billed_currency, has_bill)
);

CREATE TABLE billonce.payouts (
  id text COLLATE "C" PRIMARY KEY,
  created_at timestamptz NOT NULL,
  arrives_at timestamptz NOT NULL,
  currency text NOT NULL,
  amount_minor bigint NOT NULL,
  automatic boolean NOT NULL,
  status text NOT NULL,
  reconciliation text NOT NULL,
  failure text,
  -- Stripe lists it among the payout's contents.
  own_transaction text COLLATE "C",
  -- The net sum and the number of its contents, once they have all been read.
  contents_minor bigint,
  contents bigint
);

-- Lists of transactions that are still to be read: a span of time, or a payout's contents.
CREATE TABLE billonce.balance_reads (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  since timestamptz,
  until timestamptz,
  payout text COLLATE "C" UNIQUE,
  -- The last transaction that was stored.
  starting_after text
);

CREATE TABLE billonce.balance_copy (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  -- All that Stripe had by then has been read, or is in `balance_reads`.
  queued_at timestamptz,
  -- When the last copy that finished was started.
  copied_at timestamptz,
  is_complete boolean NOT NULL DEFAULT false
);
INSERT INTO billonce.balance_copy DEFAULT VALUES;

-- Stripe's balance less the sum of the copy, when the two could last be compared.
CREATE TABLE billonce.balance_checks (
  currency text PRIMARY KEY,
  checked_at timestamptz NOT NULL,
  difference_minor bigint NOT NULL
);

-- Paid bills for which Stripe had no transaction when the copy was made.
CREATE TABLE billonce.awaited_payments (
  starts_at timestamptz NOT NULL,
  currency text NOT NULL,
  payments bigint NOT NULL,
  amount_minor bigint NOT NULL,
  PRIMARY KEY (starts_at, currency)
);
