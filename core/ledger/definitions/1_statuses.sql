-- The named sets of bill statuses. An open bill, whatever its status, has `due_at IS NOT NULL`.
--
-- PostgreSQL inlines a SQL function that is one expression, with no subquery, SET or STRICT. Keep
-- these and the conditions on bills so, or the queries that use them lose their indexes.

-- The customer has paid, even if the money has since gone back.
CREATE OR REPLACE FUNCTION billonce.was_paid(status text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT status IN ('paid', 'refunded', 'disputed') $$;

-- Money may be moving, and only Stripe can say.
CREATE OR REPLACE FUNCTION billonce.is_in_flight(status text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT status IN ('unknown', 'processing') $$;

-- Waits for a retry or for the customer.
CREATE OR REPLACE FUNCTION billonce.is_waiting(status text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT status IN ('retrying', 'needs_customer') $$;

-- May have an attempt once it is due.
CREATE OR REPLACE FUNCTION billonce.is_chargeable(status text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT status IN ('pending', 'unknown', 'retrying', 'needs_customer') $$;

-- Ended unpaid, and a new approval may start it again.
CREATE OR REPLACE FUNCTION billonce.may_reopen(status text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT status IN ('failed', 'cancelled') $$;

-- Is being collected, or was paid and not refunded. Billing the same debt again would charge twice.
CREATE OR REPLACE FUNCTION billonce.counts_as_billed(status text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
  SELECT billonce.is_chargeable(status) OR status IN ('processing', 'paid', 'disputed')
$$;

-- Shows what a customer usually owes. A failed bill does; one that was stopped or refunded may have
-- been a mistake.
CREATE OR REPLACE FUNCTION billonce.was_owed(status text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT billonce.counts_as_billed(status) OR status = 'failed' $$;
