-- The latest plan of the period that shares a customer with this one, unless it has the same rows.
CREATE OR REPLACE FUNCTION billonce.superseded_by(plan billonce.plans) RETURNS text
LANGUAGE sql STABLE SET enable_nestloop = on SET enable_seqscan = off SET jit = off AS $$
  SELECT CASE WHEN digest <> plan.digest THEN id END FROM billonce.plans AS later
  WHERE (series, period) = (plan.series, plan.period) AND created_at > plan.created_at AND pruned_at IS NULL
    AND EXISTS (
      SELECT FROM billonce.plan_customers AS theirs WHERE plan_id = later.id AND (
        SELECT true FROM billonce.plan_customers AS ours
        WHERE (ours.plan_id, ours.customer) = (plan.id, theirs.customer)))
  ORDER BY created_at DESC LIMIT 1
$$;

-- The key under which release 0.1.0's plans list a rejected row.
CREATE OR REPLACE FUNCTION billonce.set_aside_key(series text, period text, customer text, currency text)
RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT left(encode(sha256(convert_to(
    series || ':' || period || ':' || currency || ':' || customer, 'UTF8')), 'hex'), 32)
$$;

-- Whether two plans may bill the same customer. One that 0.1.0 made does not list its customers.
CREATE OR REPLACE FUNCTION billonce.plans_overlap(one text, other text) RETURNS boolean
LANGUAGE sql STABLE SET enable_seqscan = off SET jit = off AS $$
  SELECT NOT EXISTS (SELECT FROM billonce.plan_customers WHERE plan_id = one)
    OR NOT EXISTS (SELECT FROM billonce.plan_customers WHERE plan_id = other)
    OR EXISTS (
      SELECT FROM billonce.plan_customers AS theirs WHERE plan_id = other AND (
        SELECT true FROM billonce.plan_customers AS ours
        WHERE (ours.plan_id, ours.customer) = (one, theirs.customer)))
$$;

-- A plan's customers who should save a payment method. That does not help where the row names its own.
CREATE OR REPLACE VIEW billonce.plan_method_gaps AS
SELECT plan_id, customer, label,
  CASE WHEN payment_method IS NULL THEN 'no_method' ELSE 'expired_card' END AS need,
  payment_method, card_expiry
FROM billonce.plan_customers
WHERE CASE WHEN payment_method IS NULL THEN no_method_reason ->> 'code' <> 'methods_unreadable'
    ELSE card_expiry < to_char(now() AT TIME ZONE 'UTC', 'YYYY-MM') END
  AND NOT rows @? '$[*].paymentMethod';

CREATE OR REPLACE VIEW billonce.customers_to_charge AS
SELECT plan_id, customer FROM billonce.plan_bills
WHERE billonce.is_chargeable(status_shown) AND effect NOT IN ('elsewhere', 'left');

-- Whether the plan was approved, and its whole period has been refunded since.
CREATE OR REPLACE FUNCTION billonce.was_undone(plan text) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (
    SELECT FROM billonce.run_events AS approval JOIN billonce.run_events AS undo USING (run_id)
    WHERE approval.plan_id = plan AND approval.action = 'approved'
      AND undo.action = 'refunds requested' AND undo.id > approval.id)
$$;

-- The `basis` of what was decided for a customer of whom neither the ledger nor Stripe knew anything.
CREATE OR REPLACE FUNCTION billonce.no_history() RETURNS uuid LANGUAGE sql IMMUTABLE AS $$
  SELECT uuid '00000000-0000-0000-0000-000000000000'
$$;

-- The other payments of a plan's customers: all of billonce's, and the rest from this time on.
CREATE OR REPLACE FUNCTION billonce.other_payments_of(plan text, since timestamptz)
RETURNS TABLE (customer text, payments json)
LANGUAGE sql STABLE SET enable_nestloop = on SET enable_hashjoin = off SET jit = off AS $$
  SELECT listed.customer, payments FROM billonce.plan_customers AS listed, LATERAL (
    SELECT json_agg(payment ORDER BY created_at, payment ->> 'id') FROM billonce.other_payments
    WHERE customer = listed.customer AND (created_at >= since OR payment ->> 'billKey' IS NOT NULL)
  ) AS found (payments)
  WHERE plan_id = plan AND payments IS NOT NULL AND EXISTS (SELECT FROM billonce.unmatched_payments)
$$;

-- The customer whom this e-mail, name or key last matched, in another plan that matched the same way.
CREATE OR REPLACE FUNCTION billonce.earlier_match(plan text, name text) RETURNS text
LANGUAGE sql STABLE SET enable_nestloop = on SET enable_hashjoin = off SET jit = off AS $$
  SELECT bills.customer FROM billonce.bills JOIN billonce.plans ON plans.id = bills.plan_id, LATERAL (
    SELECT alias, status FROM billonce.plan_bills WHERE (plan_id, key) = (bills.plan_id, bills.key) OFFSET 0
  ) AS planned
  WHERE bills.customer = ANY (ARRAY(SELECT customer FROM billonce.aliases WHERE alias = name COLLATE "C"))
    AND NOT bills.set_aside AND planned.alias = name COLLATE "C" AND planned.status <> 'skipped'
    AND plans.id <> plan AND matched_by = (SELECT matched_by FROM billonce.plans WHERE id = plan)
    -- A match that was itself held, and never released, is no evidence.
    AND (planned.status <> 'held' OR billonce.counts_as_billed(bills.status) OR bills.status = 'refunded')
  ORDER BY plans.created_at DESC, bills.customer LIMIT 1
$$;

-- Unless a plan is being made. Deleted rows would slow every plan until the next vacuum.
CREATE OR REPLACE FUNCTION billonce.empty_idle_drafts() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF pg_relation_size('billonce.draft_rows') + pg_relation_size('billonce.draft_customers') < 1e6
    OR EXISTS (SELECT FROM billonce.drafts) THEN RETURN; END IF;
  LOCK billonce.draft_rows, billonce.draft_customers, billonce.draft_debts NOWAIT;
  -- A plan may have begun, and stored rows, just before the lock.
  IF EXISTS (SELECT FROM billonce.drafts) THEN RETURN; END IF;
  TRUNCATE billonce.draft_rows, billonce.draft_customers, billonce.draft_debts;
EXCEPTION WHEN lock_not_available OR insufficient_privilege THEN
  RETURN;
END $$;
