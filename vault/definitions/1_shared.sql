-- Each change to keys, grants or money is one call of one function, so that a vault which freezes
-- or dies can never be holding a lock. Those functions set the search path for the ones they call,
-- and forbid sequential scans: a plan is cached for the connection's life, and one made while the
-- tables were empty would be far too slow once they have grown.
SET LOCAL search_path = billonce_vault;

-- One lock for all replicas, held for a group of requests, so no check can race the write it guards.
CREATE OR REPLACE FUNCTION take_lock() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  -- At any other level, the statements that follow would not see what the last holder committed.
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    RAISE EXCEPTION 'The vault needs default_transaction_isolation = ''read committed''';
  END IF;
  PERFORM pg_advisory_xact_lock(hashtext('billonce_vault.turn'));
END $$;

CREATE OR REPLACE FUNCTION key_refusal(revoked_at timestamptz, expires_at timestamptz) RETURNS text
LANGUAGE sql AS $$
  SELECT CASE WHEN revoked_at IS NOT NULL THEN 'key_revoked'
              WHEN expires_at <= clock_timestamp() THEN 'key_expired' END
$$;

CREATE OR REPLACE FUNCTION grant_cap(kind text, approved_minor bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE kind WHEN 'payments' THEN approved_minor * 11 / 10 ELSE approved_minor END
$$;

CREATE OR REPLACE FUNCTION utc_today() RETURNS date LANGUAGE sql STABLE AS $$
  SELECT (now() AT TIME ZONE 'UTC')::date
$$;

-- Stripe promises 24 hours. The last hour is left for slow requests and clocks that disagree.
CREATE OR REPLACE FUNCTION stripe_remembers(first_sent_at timestamptz) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT first_sent_at > now() - interval '23 hours'
$$;

CREATE OR REPLACE FUNCTION add_to_totals(share reservations, direction integer) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  UPDATE totals SET used_minor = used_minor + direction * share.amount_minor
  WHERE budget = share.budget AND currency = share.currency;
  IF NOT FOUND THEN
    INSERT INTO totals (budget, currency, used_minor)
    VALUES (share.budget, share.currency, direction * share.amount_minor);
  END IF;
  IF share.day IS NOT NULL THEN
    INSERT INTO daily_totals VALUES (share.budget, share.day, direction * share.amount_minor)
    ON CONFLICT (budget, day) DO UPDATE SET used_minor = daily_totals.used_minor + excluded.used_minor;
  END IF;
END $$;

CREATE OR REPLACE FUNCTION keep_totals() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  -- Not a WHEN clause, which PostgreSQL would compile again for every statement.
  IF (OLD.state = 'freed') = (NEW.state = 'freed') AND OLD.amount_minor = NEW.amount_minor
     AND OLD.currency = NEW.currency AND OLD.day IS NOT DISTINCT FROM NEW.day THEN
    RETURN NULL;
  END IF;
  IF OLD.state <> 'freed' THEN PERFORM add_to_totals(OLD, -1); END IF;
  IF NEW.state <> 'freed' THEN PERFORM add_to_totals(NEW, 1); END IF;
  RETURN NULL;
END $$;

DROP TRIGGER IF EXISTS count_new ON reservations;
CREATE TRIGGER count_new AFTER INSERT ON reservations FOR EACH ROW EXECUTE FUNCTION keep_totals();
DROP TRIGGER IF EXISTS count_changed ON reservations;
CREATE TRIGGER count_changed AFTER UPDATE ON reservations FOR EACH ROW EXECUTE FUNCTION keep_totals();

-- The one rule that spends or frees a reservation. It is freed only when no money is moving and
-- no send could still move it.
CREATE OR REPLACE FUNCTION state_of(reservation bigint, of_object standing) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  IF of_object <> 'idle' THEN
    RETURN CASE of_object WHEN 'paid' THEN 'spent' WHEN 'pending' THEN 'reserved' ELSE 'freed' END;
  END IF;
  PERFORM FROM attempts WHERE reservation_id = reservation AND open_sends > 0;
  RETURN CASE WHEN FOUND THEN 'reserved' ELSE 'freed' END;
END $$;

CREATE OR REPLACE FUNCTION restate(reservation bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  known objects;
BEGIN
  SELECT * INTO known FROM objects WHERE id = (SELECT object_id FROM reservations WHERE id = reservation);
  UPDATE reservations
  SET state = state_of(id, known.standing), amount_minor = coalesce(known.amount_minor, amount_minor),
      currency = coalesce(known.currency, currency)
  WHERE id = reservation;
END $$;

-- Money that Stripe shows moving under a granted bill's key is that bill's payment, whoever sent
-- the request. This is what keeps a bill paid once after the vault's own records were lost.
CREATE OR REPLACE FUNCTION match_payment(seen objects) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  bill bills;
  reservation bigint;
BEGIN
  FOR bill IN
    SELECT * FROM bills b
    WHERE b.key = seen.bill_key
      AND CASE seen.kind WHEN 'refunds' THEN b.payment_intent = seen.payment
                         ELSE b.payment_intent IS NULL AND b.customer = seen.customer END
  LOOP
    CONTINUE WHEN EXISTS (SELECT FROM reservations WHERE object_id = seen.id AND budget = bill.grant_id);
    UPDATE reservations SET object_id = seen.id
    WHERE bill_key = bill.key AND budget = bill.grant_id AND object_id IS NULL AND state = 'reserved'
    RETURNING id INTO reservation;
    IF NOT FOUND THEN
      INSERT INTO reservations (budget, object_id, bill_key, party, amount_minor, currency, state)
      VALUES (bill.grant_id, seen.id, bill.key, coalesce(bill.payment_intent, bill.customer),
              seen.amount_minor, seen.currency, 'reserved')
      RETURNING id INTO reservation;
    END IF;
    PERFORM restate(reservation);
  END LOOP;
END $$;

CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION 'The vault''s audit is append-only';
END $$;

DROP TRIGGER IF EXISTS append_only ON requests;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON requests
  FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
DROP TRIGGER IF EXISTS append_only ON answers;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON answers
  FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
