CREATE OR REPLACE FUNCTION billonce.quarter_hour(at timestamptz) RETURNS timestamptz
LANGUAGE sql IMMUTABLE AS $$ SELECT to_timestamp(floor(date_part('epoch', at AT TIME ZONE 'UTC') / 900) * 900) $$;

-- Keeps `balance_sums` in step with the transactions. An update takes the old rows off, and adds the new.
CREATE OR REPLACE FUNCTION billonce.sum_transactions() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  sign constant integer := TG_ARGV[0];
BEGIN
  INSERT INTO billonce.balance_sums AS sums
  SELECT billonce.quarter_hour(created_at), balance_type, category, currency, billed_currency,
    bill_key IS NOT NULL, sign * count(*), sign * sum(amount_minor), sign * sum(fee_minor),
    sign * sum(tax_minor), sign * sum(billed_minor)
  FROM touched GROUP BY 1, 2, 3, 4, 5, 6
  ON CONFLICT ON CONSTRAINT balance_sums_pkey DO UPDATE SET
    transactions = sums.transactions + excluded.transactions,
    amount_minor = sums.amount_minor + excluded.amount_minor,
    fee_minor = sums.fee_minor + excluded.fee_minor,
    tax_minor = sums.tax_minor + excluded.tax_minor,
    billed_minor = sums.billed_minor + excluded.billed_minor;
  RETURN NULL;
END $$;

DROP TRIGGER IF EXISTS sum_inserts ON billonce.balance_transactions;
CREATE TRIGGER sum_inserts AFTER INSERT ON billonce.balance_transactions
  REFERENCING NEW TABLE AS touched FOR EACH STATEMENT EXECUTE FUNCTION billonce.sum_transactions('1');
DROP TRIGGER IF EXISTS sum_before_update ON billonce.balance_transactions;
CREATE TRIGGER sum_before_update AFTER UPDATE ON billonce.balance_transactions
  REFERENCING OLD TABLE AS touched FOR EACH STATEMENT EXECUTE FUNCTION billonce.sum_transactions('-1');
DROP TRIGGER IF EXISTS sum_after_update ON billonce.balance_transactions;
CREATE TRIGGER sum_after_update AFTER UPDATE ON billonce.balance_transactions
  REFERENCING NEW TABLE AS touched FOR EACH STATEMENT EXECUTE FUNCTION billonce.sum_transactions('1');
DROP TRIGGER IF EXISTS sum_deletes ON billonce.balance_transactions;
CREATE TRIGGER sum_deletes AFTER DELETE ON billonce.balance_transactions
  REFERENCING OLD TABLE AS touched FOR EACH STATEMENT EXECUTE FUNCTION billonce.sum_transactions('-1');
