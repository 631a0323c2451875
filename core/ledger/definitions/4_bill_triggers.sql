-- Keeps the running totals in step with inserts and deletes.
CREATE OR REPLACE FUNCTION billonce.total_rows() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  sign constant integer := CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END;
BEGIN
  INSERT INTO billonce.tallies
  SELECT run_id, currency, status,
    sign * count(*), sign * sum(amount_minor), sign * sum(refunded_minor)
  FROM touched GROUP BY 1, 2, 3;
  RETURN NULL;
END $$;

DROP TRIGGER IF EXISTS total_inserts ON billonce.bills;
CREATE TRIGGER total_inserts AFTER INSERT ON billonce.bills REFERENCING NEW TABLE AS touched
  FOR EACH STATEMENT EXECUTE FUNCTION billonce.total_rows();
DROP TRIGGER IF EXISTS total_deletes ON billonce.bills;
CREATE TRIGGER total_deletes AFTER DELETE ON billonce.bills REFERENCING OLD TABLE AS touched
  FOR EACH STATEMENT EXECUTE FUNCTION billonce.total_rows();

-- Every update passes through here, so no query can make an illegal move or leave no history.
-- Its plans are cached from the first call, and a nested loop that suits one row would take hours
-- over a million.
CREATE OR REPLACE FUNCTION billonce.record_moves() RETURNS trigger LANGUAGE plpgsql
SET enable_nestloop = off SET jit = off AS $$
DECLARE
  violation text;
BEGIN
  SELECT key || ' ' || problem INTO violation FROM (
    SELECT key, CASE
      WHEN was.status <> is_now.status AND moves.to_status IS NULL
        THEN 'cannot move from ' || was.status || ' to ' || is_now.status
      WHEN was.payment_intent IS NULL OR was.payment_intent = ANY (is_now.canceled_intents)
        THEN NULL
      WHEN (was.payment_intent, was.amount_minor, was.currency)
        IS DISTINCT FROM (is_now.payment_intent, is_now.amount_minor, is_now.currency)
        THEN 'cannot change while its PaymentIntent is live'
    END AS problem
    FROM was JOIN is_now USING (key)
    LEFT JOIN billonce.moves ON (from_status, to_status) = (was.status, is_now.status)
  ) AS checked WHERE problem IS NOT NULL;
  IF FOUND THEN
    RAISE check_violation USING MESSAGE = 'bill ' || violation;
  END IF;

  INSERT INTO billonce.bill_history (bill_key, version, from_status, to_status, reason)
  SELECT key, is_now.version, was.status, is_now.status, is_now.reason
  FROM was JOIN is_now USING (key) WHERE was.status <> is_now.status;

  INSERT INTO billonce.tallies
  SELECT run_id, currency, status, sum(sign), sum(sign * amount_minor), sum(sign * refunded_minor)
  FROM (
    SELECT 1 AS sign, run_id, currency, status, amount_minor, refunded_minor FROM is_now
    UNION ALL SELECT -1, run_id, currency, status, amount_minor, refunded_minor FROM was
  ) AS changes
  GROUP BY 1, 2, 3
  HAVING (sum(sign), sum(sign * amount_minor), sum(sign * refunded_minor)) <> (0, 0, 0);
  RETURN NULL;
END $$;

DROP TRIGGER IF EXISTS record_moves ON billonce.bills;
CREATE TRIGGER record_moves AFTER UPDATE ON billonce.bills
  REFERENCING OLD TABLE AS was NEW TABLE AS is_now
  FOR EACH STATEMENT EXECUTE FUNCTION billonce.record_moves();
