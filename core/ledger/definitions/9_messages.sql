-- The customers who may still be told, ahead of a plan's run, to save a payment method: once a
-- period, and only while the plan is the latest word on them. Once they have a bill, it tells them.
CREATE OR REPLACE VIEW billonce.advance_notices AS
SELECT plan_id, customer, series, period, need, card_expiry
FROM billonce.plan_method_gaps AS gap JOIN billonce.plans ON plans.id = plan_id
WHERE NOT EXISTS (
    SELECT FROM billonce.runs JOIN billonce.run_events ON run_id = runs.id
    WHERE (series, period, plan_id) = (plans.series, plans.period, plans.id))
  AND NOT EXISTS (
    SELECT FROM billonce.plans AS later JOIN billonce.plan_customers ON plan_id = later.id
    WHERE (series, period, customer) = (plans.series, plans.period, gap.customer)
      AND created_at > plans.created_at AND digest <> plans.digest)
  AND NOT EXISTS (
    SELECT FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
    WHERE (series, period, customer) = (plans.series, plans.period, gap.customer)
      AND NOT set_aside AND due_at IS NOT NULL)
  AND NOT EXISTS (
    SELECT FROM billonce.messages
    WHERE (series, period, customer) = (plans.series, plans.period, gap.customer)
      AND kind IN ('expired_card', 'no_method') AND status <> 'deferred');
