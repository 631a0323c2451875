-- Billed customers' names and e-mails, as Stripe had them when they were last in a plan.
CREATE TABLE billonce.customers (
  id text COLLATE "C" PRIMARY KEY,
  name text,
  email text,
  words text[] COLLATE "C" NOT NULL
);

-- An index of `customers.words`. Unlike a GIN index, it can stop at the first few matches.
CREATE TABLE billonce.customer_words (
  word text COLLATE "C" NOT NULL,
  customer text COLLATE "C" NOT NULL,
  PRIMARY KEY (word, customer)
);

ALTER TABLE billonce.draft_customers
  ADD COLUMN name text, ADD COLUMN email text, ADD COLUMN words text[] COLLATE "C";

CREATE INDEX bills_by_charge ON billonce.bills (charge) WHERE charge IS NOT NULL;
CREATE INDEX refunds_by_stripe_id ON billonce.refunds (stripe_refund) WHERE stripe_refund IS NOT NULL;
