CREATE OR REPLACE FUNCTION billonce.notification_id(VARIADIC occasion text[]) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT 'msg_' || left(encode(sha256(convert_to(occasion::text, 'UTF8')), 'hex'), 32)
$$;

CREATE OR REPLACE FUNCTION billonce.bill_news(bill billonce.bills, series text, period text, previous text)
RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_object(
    'series', series, 'period', period, 'customer', bill.customer,
    'key', bill.key, 'version', bill.version,
    'references', coalesce(bill.details -> 'references', '[]'),
    'metadata', coalesce(bill.details -> 'metadata', '{}'),
    'status', bill.status, 'previousStatus', previous, 'reason', bill.reason,
    'amountMinor', bill.amount_minor, 'refundedMinor', bill.refunded_minor,
    'currency', bill.currency,
    'paymentIntent', CASE bill.status
      WHEN 'failed' THEN bill.canceled_intents[cardinality(bill.canceled_intents)]
      ELSE bill.payment_intent END,
    'needs', CASE WHEN bill.status <> 'needs_customer' THEN NULL
      WHEN bill.declined ? 'toAuthenticate' AND bill.payment_intent IS NOT NULL THEN 'authentication'
      ELSE 'payment_method' END)
$$;

-- As in record_moves, a plan cached for one row must also suit a million.
CREATE OR REPLACE FUNCTION billonce.announce_new_bills() RETURNS trigger LANGUAGE plpgsql
SET enable_nestloop = off SET jit = off AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM billonce.receiver) THEN RETURN NULL; END IF;
  INSERT INTO billonce.outbox (id, type, data)
  SELECT billonce.notification_id(key, status, plan_id), 'bill.' || status,
    billonce.bill_news(added::billonce.bills, series, period, NULL)
  FROM added JOIN billonce.runs ON runs.id = run_id
  WHERE status = 'needs_customer';
  RETURN NULL;
END $$;

DROP TRIGGER IF EXISTS announce_new_bills ON billonce.bills;
CREATE TRIGGER announce_new_bills AFTER INSERT ON billonce.bills REFERENCING NEW TABLE AS added
  FOR EACH STATEMENT EXECUTE FUNCTION billonce.announce_new_bills();

CREATE OR REPLACE FUNCTION billonce.announce_moves() RETURNS trigger LANGUAGE plpgsql
SET enable_nestloop = off SET jit = off AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM billonce.receiver) THEN RETURN NULL; END IF;
  INSERT INTO billonce.outbox (id, type, data)
  SELECT CASE WHEN news = 'paid' AND previous NOT IN ('paid', 'refunded', 'disputed')
      -- A restored ledger that finds the payment again gives it the same id.
      THEN billonce.notification_id((bill).key, news, (bill).payment_intent)
      ELSE billonce.notification_id((bill).key, news, (bill).version::text, now()::text) END,
    'bill.' || news, billonce.bill_news(bill, series, period, previous)
  FROM (
    SELECT is_now::billonce.bills AS bill, was.status AS previous, series, period, unnest(ARRAY[
      CASE
        -- Nobody should be asked to pay a bill that is being stopped or corrected.
        WHEN is_now.status = 'needs_customer' AND is_now.closing IS NOT NULL THEN NULL
        WHEN is_now.status IN ('paid', 'failed', 'disputed', 'needs_customer')
          AND (was.status, was.amount_minor, was.currency)
            <> (is_now.status, is_now.amount_minor, is_now.currency) THEN is_now.status::text
        -- A partial refund has failed.
        WHEN is_now.status = 'paid' AND is_now.refunded_minor < was.refunded_minor THEN 'paid'
      END,
      CASE WHEN is_now.refunded_minor > was.refunded_minor
        OR (is_now.status = 'refunded' AND was.status <> 'refunded') THEN 'refunded' END
    ]) AS news
    FROM was JOIN is_now USING (key) JOIN billonce.runs ON runs.id = is_now.run_id
    -- A row that is set aside may carry the references of a bill that was paid.
    WHERE NOT is_now.set_aside
  ) AS moved
  WHERE news IS NOT NULL;
  RETURN NULL;
END $$;

DROP TRIGGER IF EXISTS announce_moves ON billonce.bills;
CREATE TRIGGER announce_moves AFTER UPDATE ON billonce.bills
  REFERENCING OLD TABLE AS was NEW TABLE AS is_now
  FOR EACH STATEMENT EXECUTE FUNCTION billonce.announce_moves();

CREATE OR REPLACE FUNCTION billonce.announce_run_events() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO billonce.outbox (id, type, data)
  SELECT billonce.notification_id(series, period, action, added.id::text, at::text),
    'run.' || action,
    jsonb_build_object('series', series, 'period', period, 'state', state,
      'reason', coalesce(added.reason, runs.reason), 'needsApproval', needs_approval,
      'totals', (
        SELECT coalesce(jsonb_agg(total ORDER BY currency, status), '[]') FROM (
          SELECT currency, status, sum(bills) AS bills, sum(amount_minor) AS "amountMinor"
          FROM billonce.tallies WHERE tallies.run_id = runs.id GROUP BY 1, 2 HAVING sum(bills) <> 0
        ) AS total))
  FROM added JOIN billonce.runs ON runs.id = added.run_id
  WHERE EXISTS (SELECT FROM billonce.receiver)
    AND (action IN ('halted', 'finished') OR (action, actor) = ('paused', 'billonce'));
  RETURN NULL;
END $$;

DROP TRIGGER IF EXISTS announce_run_events ON billonce.run_events;
CREATE TRIGGER announce_run_events AFTER INSERT ON billonce.run_events
  REFERENCING NEW TABLE AS added
  FOR EACH STATEMENT EXECUTE FUNCTION billonce.announce_run_events();

-- A series has one of these rows a month, so this trigger can afford to go row by row.
CREATE OR REPLACE FUNCTION billonce.announce_scheduled_plan() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO billonce.outbox (id, type, data)
  SELECT billonce.notification_id(new.series, new.period, new.outcome, new.recorded_at::text),
    CASE new.outcome WHEN 'waiting' THEN 'plan.awaiting_approval' ELSE 'plan.refused' END,
    jsonb_build_object('series', new.series, 'period', new.period, 'planId', new.plan_id,
      'reason', new.reason)
  FROM billonce.receiver WHERE old.outcome IS DISTINCT FROM new.outcome;
  RETURN NULL;
END $$;

DROP TRIGGER IF EXISTS announce_scheduled_plan ON billonce.scheduled_plans;
CREATE TRIGGER announce_scheduled_plan AFTER INSERT OR UPDATE ON billonce.scheduled_plans
  FOR EACH ROW WHEN (new.outcome IN ('waiting', 'refused'))
  EXECUTE FUNCTION billonce.announce_scheduled_plan();
