-- The last month, as YYYY-MM, of the card that a plan found for a customer.
ALTER TABLE billonce.draft_customers ADD card_expiry text;
ALTER TABLE billonce.plan_customers ADD card_expiry text;
