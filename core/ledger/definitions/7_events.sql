-- Triggers write each event to the log in the transaction that makes it true.

CREATE OR REPLACE FUNCTION billonce.event_id(VARIADIC occasion text[]) RETURNS uuid
LANGUAGE sql STABLE AS $$
  SELECT left(encode(sha256(convert_to(occasion::text, 'UTF8')), 'hex'), 32)::uuid
$$;

CREATE OR REPLACE FUNCTION billonce.event_details(details jsonb) RETURNS jsonb
LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_object('references', coalesce(details -> 'references', '[]'),
    'metadata', coalesce(details -> 'metadata', '{}'))
$$;

-- Null if the collection window ends first.
CREATE OR REPLACE FUNCTION billonce.next_try_at(bill billonce.bills) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT to_char(bill.due_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') FROM billonce.runs
  WHERE id = bill.run_id AND billonce.is_owed_a_try(bill, runs)
$$;

-- What the log keeps of a bill.
CREATE OR REPLACE FUNCTION billonce.bill_event(bill billonce.bills)
RETURNS TABLE (amount_minor bigint, refunded_minor bigint, version integer, bill_key text,
  currency text, status billonce.status, reason jsonb, payment_intent text, needs text,
  declined jsonb, data jsonb)
LANGUAGE sql STABLE AS $$
  SELECT bill.amount_minor, bill.refunded_minor, bill.version, bill.key,
    bill.currency, bill.status, bill.reason,
    CASE bill.status WHEN 'failed' THEN bill.canceled_intents[cardinality(bill.canceled_intents)]
      ELSE bill.payment_intent END,
    CASE WHEN bill.status <> 'needs_customer' THEN NULL
      WHEN bill.declined ? 'toAuthenticate' AND bill.payment_intent IS NOT NULL THEN 'authentication'
      ELSE 'payment_method' END,
    CASE bill.status WHEN 'needs_customer' THEN bill.declined - 'times' - 'justRejected' END,
    -- Only an unpaid bill's details can still be corrected.
    CASE WHEN NOT billonce.was_paid(bill.status) THEN billonce.event_details(bill.details) || CASE bill.status
      WHEN 'retrying' THEN jsonb_build_object('nextTryAt', billonce.next_try_at(bill))
      WHEN 'held' THEN jsonb_build_object('reasonCode', bill.reason -> 'code')
      ELSE '{}' END END
$$;

-- Whether a bill needs the same of its customer as in its last event, and has since only been
-- through an operator's `retry`, which is the one way from `needs_customer` to `retrying`.
CREATE OR REPLACE FUNCTION billonce.is_still_waiting(bill billonce.bills) RETURNS boolean
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET enable_nestloop = on AS $$
BEGIN
  RETURN EXISTS (
    SELECT FROM billonce.bill_event(bill) AS latest, (
      SELECT * FROM billonce.event_log WHERE bill_key = bill.key AND needs IS NOT NULL
      ORDER BY seq DESC LIMIT 1
    ) AS logged
    WHERE (logged.amount_minor, logged.currency, logged.needs, logged.declined, logged.data)
        IS NOT DISTINCT FROM
        (latest.amount_minor, latest.currency, latest.needs, latest.declined, latest.data)
      AND (logged.needs <> 'authentication' OR logged.payment_intent = latest.payment_intent)
      AND (
        SELECT bool_and(to_status = 'retrying' OR (from_status <> 'needs_customer'
          AND (to_status = 'needs_customer' OR billonce.is_in_flight(to_status))))
        FROM billonce.bill_history AS since
        WHERE since.bill_key = bill.key AND since.version > logged.version));
END $$;

CREATE OR REPLACE FUNCTION billonce.log_new_bills() RETURNS trigger LANGUAGE plpgsql
SET jit = off AS $$
BEGIN
  INSERT INTO billonce.event_log (id, type, amount_minor, refunded_minor, version, bill_key,
    currency, status, reason, payment_intent, needs, declined, data)
  SELECT billonce.event_id(key, added.status, plan_id), 'bill.' || added.status, event.*
  FROM added, billonce.bill_event(added::billonce.bills) AS event
  WHERE added.status IN ('needs_customer', 'held') AND NOT added.set_aside;
  RETURN NULL;
END $$;

DROP TRIGGER IF EXISTS log_new_bills ON billonce.bills;
CREATE TRIGGER log_new_bills AFTER INSERT ON billonce.bills REFERENCING NEW TABLE AS added
  FOR EACH STATEMENT EXECUTE FUNCTION billonce.log_new_bills();

-- As in record_moves, a plan cached for one row must also suit a million.
CREATE OR REPLACE FUNCTION billonce.log_moves() RETURNS trigger LANGUAGE plpgsql
SET enable_nestloop = off SET jit = off AS $$
BEGIN
  INSERT INTO billonce.event_log (id, type, previous_status, amount_minor, refunded_minor, version,
    bill_key, currency, status, reason, payment_intent, needs, declined, data)
  SELECT CASE WHEN kind = 'paid' AND NOT billonce.was_paid(previous)
      -- A restored ledger that finds the payment again gives it the same id.
      THEN billonce.event_id((bill).key, kind, (bill).payment_intent)
      ELSE billonce.event_id((bill).key, kind, (bill).version::text, now()::text) END,
    'bill.' || kind, previous, event.*
  FROM (
    SELECT is_now::billonce.bills AS bill, was.status AS previous, unnest(ARRAY[
      CASE
        -- Nobody should be asked to act on a bill that is being stopped or corrected.
        WHEN is_now.status IN ('needs_customer', 'retrying', 'held') AND is_now.closing IS NOT NULL THEN NULL
        -- An attempt that is rolled back also ends in `retrying`, but counts no decline.
        WHEN is_now.status = 'retrying' AND billonce.is_in_flight(was.status)
          AND is_now.reason ->> 'code' = 'declined' AND is_now.declined IS DISTINCT FROM was.declined
          THEN 'declined'
        WHEN is_now.status = 'needs_customer' AND was.status <> 'needs_customer'
          AND billonce.is_still_waiting(is_now::billonce.bills) THEN NULL
        WHEN is_now.status IN ('paid', 'failed', 'disputed', 'needs_customer', 'held')
          AND (was.status, was.amount_minor, was.currency)
            <> (is_now.status, is_now.amount_minor, is_now.currency) THEN is_now.status::text
        -- A partial refund has failed.
        WHEN is_now.status = 'paid' AND is_now.refunded_minor < was.refunded_minor THEN 'paid'
      END,
      CASE WHEN is_now.refunded_minor > was.refunded_minor
        OR (is_now.status = 'refunded' AND was.status <> 'refunded') THEN 'refunded' END
    ]) AS kind
    FROM was JOIN is_now USING (key)
    -- A rejected row may carry the references of a bill that was paid.
    WHERE NOT is_now.set_aside
      -- Most updates are steps towards a payment, and have no event.
      AND (is_now.status NOT IN ('pending', 'unknown') OR is_now.refunded_minor > 0)
  ) AS moved, billonce.bill_event(bill) AS event
  WHERE kind IS NOT NULL;
  RETURN NULL;
END $$;

DROP TRIGGER IF EXISTS log_moves ON billonce.bills;
CREATE TRIGGER log_moves AFTER UPDATE ON billonce.bills
  REFERENCING OLD TABLE AS was NEW TABLE AS is_now
  FOR EACH STATEMENT EXECUTE FUNCTION billonce.log_moves();

CREATE OR REPLACE FUNCTION billonce.log_run_events() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO billonce.event_log (id, type, data)
  SELECT billonce.event_id(series, period, action, added.id::text, at::text),
    'run.' || action,
    jsonb_build_object('series', series, 'period', period, 'state', state,
      'reason', coalesce(added.reason, runs.reason), 'needsApproval', needs_approval,
      'totals', (
        SELECT coalesce(jsonb_agg(total ORDER BY currency, status), '[]') FROM (
          SELECT currency, status, sum(bills) AS bills, sum(amount_minor) AS "amountMinor"
          FROM billonce.tallies WHERE tallies.run_id = runs.id GROUP BY 1, 2 HAVING sum(bills) <> 0
        ) AS total))
  FROM added JOIN billonce.runs ON runs.id = added.run_id
  WHERE action IN ('halted', 'finished') OR (action, actor) = ('paused', 'billonce');
  RETURN NULL;
END $$;

DROP TRIGGER IF EXISTS log_run_events ON billonce.run_events;
CREATE TRIGGER log_run_events AFTER INSERT ON billonce.run_events REFERENCING NEW TABLE AS added
  FOR EACH STATEMENT EXECUTE FUNCTION billonce.log_run_events();

-- A series has one of these rows a period, so this trigger can afford to go row by row. An approved
-- period has a reason only if some of its bills are held.
CREATE OR REPLACE FUNCTION billonce.log_scheduled_plan() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO billonce.event_log (id, type, data)
  SELECT billonce.event_id(new.series, new.period, new.outcome, new.recorded_at::text),
    CASE new.outcome WHEN 'waiting' THEN 'plan.awaiting_approval' WHEN 'approved' THEN 'plan.bills_held'
      ELSE 'plan.refused' END,
    jsonb_build_object('series', new.series, 'period', new.period, 'planId', new.plan_id,
      'reason', new.reason)
  WHERE old.outcome IS DISTINCT FROM new.outcome;
  RETURN NULL;
END $$;

DROP TRIGGER IF EXISTS log_scheduled_plan ON billonce.scheduled_plans;
CREATE TRIGGER log_scheduled_plan AFTER INSERT OR UPDATE ON billonce.scheduled_plans
  FOR EACH ROW WHEN (new.outcome IN ('waiting', 'refused') OR (new.outcome = 'approved' AND new.reason IS NOT NULL))
  EXECUTE FUNCTION billonce.log_scheduled_plan();
