-- The latest plan of the period that shares a customer with this one, unless it has the same rows.
CREATE OR REPLACE FUNCTION billonce.superseded_by(plan billonce.plans) RETURNS text
LANGUAGE sql STABLE SET enable_nestloop = on SET jit = off AS $$
  SELECT CASE WHEN digest <> plan.digest THEN id END FROM billonce.plans AS later
  WHERE (series, period) = (plan.series, plan.period) AND created_at > plan.created_at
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
LANGUAGE sql STABLE SET jit = off AS $$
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
