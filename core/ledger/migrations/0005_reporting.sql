-- Up Migration

-- The latest first tries, which give a run's rate. It grows only at its end, so it is cheap to keep.
CREATE INDEX first_tries ON billonce.bill_history (at) WHERE from_status = 'pending';

-- Finds a customer by the text that the source used. Plans that give Stripe ids add nothing to it.
CREATE INDEX plan_bills_by_alias ON billonce.plan_bills (alias) WHERE alias IS NOT NULL;
