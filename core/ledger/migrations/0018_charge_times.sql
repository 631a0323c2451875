-- When Stripe made the charge that paid the bill, if it said. `paid_at` is by the ledger's clock,
-- so that it can be compared with the times of plans and reconciliations.
ALTER TABLE billonce.bills ADD charged_at timestamptz;
