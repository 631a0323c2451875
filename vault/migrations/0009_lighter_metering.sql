SET LOCAL search_path = billonce_vault;

DROP FUNCTION IF EXISTS judge, observe, record_answer;

ALTER TYPE claim ADD ATTRIBUTE audited_key text;
ALTER TYPE report ADD ATTRIBUTE action text, ALTER ATTRIBUTE objects TYPE objects[];

-- Bill keys are long, and only ever matched whole. With no index on an object's standing, a change
-- of it can stay on the row's page.
DROP INDEX reservations_by_bill, objects_that_hold_money;
CREATE INDEX reservations_by_bill ON reservations USING hash (bill_key);
CREATE INDEX objects_by_bill ON objects USING hash (bill_key);
