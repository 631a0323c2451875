CREATE OR REPLACE FUNCTION billonce.may_be_charged(bill billonce.bills) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT bill.due_at <= now() AND bill.closing IS NULL AND billonce.is_chargeable(bill.status)
$$;

-- A stopped run still polls payments in flight, and cancels what it was told to.
CREATE OR REPLACE FUNCTION billonce.is_worked(bill billonce.bills, run_may_charge boolean)
RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT run_may_charge OR bill.closing IS NOT NULL OR billonce.is_in_flight(bill.status)
$$;

-- When a retry would have fallen due, had none of the bill's attempts been delayed.
CREATE OR REPLACE FUNCTION billonce.retry_was_due(key text, attempt integer, due_at timestamptz)
RETURNS timestamptz LANGUAGE sql STABLE AS $$
  SELECT coalesce(min(fell_due_at) FILTER (WHERE number = attempt), due_at)
    - coalesce(sum(committed_at - fell_due_at) FILTER (WHERE prior_status IN ('pending', 'retrying')), '0')
  FROM billonce.attempts WHERE bill_key = key COLLATE "C"
$$;

-- The bill has yet to have an attempt, or a look for a new method, that belongs inside the window.
CREATE OR REPLACE FUNCTION billonce.is_owed_a_try(bill billonce.bills, run billonce.runs)
RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT bill.closing IS NULL AND CASE bill.status
    WHEN 'retrying' THEN billonce.retry_was_due(bill.key, bill.attempt, bill.due_at) < run.collect_until
    WHEN 'needs_customer' THEN bill.due_at < run.collect_until OR bill.faults > 0
    ELSE false END
$$;

-- The run was cancelled or its window has ended, and the bill has yet to be told. An outage never
-- fails a bill, so the window's end spares those that have had no answer or are owed a try. An
-- operator's pause is not an outage.
CREATE OR REPLACE FUNCTION billonce.is_to_close(bill billonce.bills, run billonce.runs)
RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT bill.due_at IS NOT NULL
    -- A correction leaves the bill open, so it still has to be closed.
    AND coalesce(bill.closing ->> 'status', 'pending') IN ('pending', 'held')
    AND (run.state IN ('cancelled', 'revoked') OR (
      run.collect_until <= now() AND (bill.status = 'held' OR billonce.is_waiting(bill.status))
      AND (coalesce(run.paused_by IN ('operator', 'signal'), false)
        OR NOT billonce.is_owed_a_try(bill, run))))
$$;

-- What `is_to_close` makes of a bill.
CREATE OR REPLACE FUNCTION billonce.closes_as(run billonce.runs) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN run.state IN ('cancelled', 'revoked') THEN 'cancelled' ELSE 'failed' END
$$;

-- Open, and neither being corrected nor about to close.
CREATE OR REPLACE FUNCTION billonce.is_undecided(bill billonce.bills, run billonce.runs)
RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT bill.due_at IS NOT NULL AND bill.closing IS NULL AND NOT billonce.is_to_close(bill, run)
$$;

CREATE OR REPLACE FUNCTION billonce.is_releasable(bill billonce.bills, run billonce.runs)
RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT bill.status = 'held' AND NOT bill.set_aside AND billonce.is_undecided(bill, run)
$$;

-- An operator named it. With null for the keys, they named the whole run.
CREATE OR REPLACE FUNCTION billonce.is_chosen(bill billonce.bills, keys text[]) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$ SELECT keys IS NULL OR bill.key = ANY (keys) $$;

-- The `due_at` of a bill that is approved with this status.
CREATE OR REPLACE FUNCTION billonce.first_due_at(status text) RETURNS timestamptz
LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN status = 'held' THEN timestamptz 'infinity'
    WHEN billonce.is_chargeable(status) THEN now() END
$$;
