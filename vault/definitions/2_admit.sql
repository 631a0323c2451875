-- What happens before a request leaves for Stripe: check it, reserve its money, lock its
-- idempotency key, and write it in the audit.
SET LOCAL search_path = billonce_vault;

-- A confirm or a refund does not say whose money it moves, so that comes from what the vault knows.
CREATE OR REPLACE FUNCTION price(INOUT claim claim, key keys) LANGUAGE plpgsql AS $$
DECLARE
  known objects;
BEGIN
  IF claim.action = 'refund' AND key.grant_id IS NOT NULL THEN
    SELECT b.customer, b.currency INTO claim.customer, claim.currency
    FROM bills b WHERE b.grant_id = key.grant_id AND b.key = claim.bill_key;
    claim.party := claim.target;
    RETURN;
  END IF;

  SELECT * INTO known FROM objects WHERE id = claim.target;
  claim.customer := known.customer;
  claim.currency := known.currency;
  claim.amount_minor := coalesce(claim.amount_minor, known.amount_minor);
  IF known.id IS NULL THEN
    claim.refusal := 'payment_intent_not_priced';
  ELSIF claim.action = 'refund' THEN
    claim.party := known.payment;
  ELSIF known.diverted THEN
    claim.refusal := 'parameter_not_allowed';
  ELSIF known.standing = 'void' THEN
    -- A cancelled PaymentIntent can move nothing, and Stripe's error tells the caller so.
    claim.action := 'write';
  ELSE
    claim.party := known.customer;
    claim.bill_key := known.bill_key;
  END IF;
END $$;

CREATE OR REPLACE FUNCTION grant_refusal(claim claim, key keys) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  IF key.grant_id IS NULL THEN RETURN NULL; END IF;
  IF NOT EXISTS (
    SELECT FROM bills b
    WHERE b.grant_id = key.grant_id AND b.key = claim.bill_key AND NOT b.withdrawn
      AND (b.customer, b.currency) = (claim.customer, claim.currency)
      -- Other refunds may have left less of a payment than there was when this one was approved.
      AND CASE claim.action
        WHEN 'refund' THEN b.payment_intent = claim.target AND claim.amount_minor <= b.amount_minor
        ELSE claim.amount_minor = b.amount_minor END
  ) THEN
    RETURN 'not_in_grant';
  END IF;
  RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION bill_is_held_by_another(claim claim, key keys, own bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  IF key.grant_id IS NULL THEN RETURN false; END IF;
  RETURN EXISTS (
    SELECT FROM reservations
    WHERE bill_key = claim.bill_key AND budget = key.budget AND state <> 'freed' AND id IS DISTINCT FROM own
  );
END $$;

CREATE OR REPLACE FUNCTION check_duplicate(INOUT claim claim, key keys) LANGUAGE plpgsql AS $$
DECLARE
  under_this_key boolean;
BEGIN
  SELECT bool_or(budget = key.budget), count(*) > 0 INTO under_this_key, claim.possible_duplicate
  FROM reservations
  WHERE party = claim.party AND amount_minor = claim.amount_minor AND currency = claim.currency
    AND state <> 'freed' AND (budget = key.budget OR reserved_at > now() - interval '1 day');
  -- In a grant the bill is the unit, and two bills may be alike.
  IF bill_is_held_by_another(claim, key, NULL)
     OR (key.grant_id IS NULL AND under_this_key AND NOT key.allow_repeat_payments) THEN
    claim.refusal := 'duplicate_payment';
  END IF;
END $$;

CREATE OR REPLACE FUNCTION capped_day(key keys, currency text) RETURNS date LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN currency = 'usd' AND key.daily_usd_cap_minor IS NOT NULL THEN utc_today() END
$$;

CREATE OR REPLACE FUNCTION currency_refusal(claim claim, key keys) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN key.grant_id IS NULL AND NOT key.lifetime_caps ? claim.currency
                   AND capped_day(key, claim.currency) IS NULL THEN 'currency_not_capped' END
$$;

CREATE OR REPLACE FUNCTION check_caps(INOUT claim claim, key keys) LANGUAGE plpgsql AS $$
DECLARE
  period text := 'lifetime';
  cap bigint;
  used bigint;
BEGIN
  IF key.per_customer_caps IS NOT NULL AND claim.action <> 'refund' THEN
    SELECT coalesce(sum(amount_minor), 0) INTO used FROM reservations
    WHERE party = claim.customer AND budget = key.budget AND currency = claim.currency AND state <> 'freed';
    cap := coalesce((key.per_customer_caps ->> claim.currency)::bigint, 0);
    IF claim.customer IS NULL OR used + claim.amount_minor > cap THEN
      claim.refusal := 'customer_limit_exceeded';
      RETURN;
    END IF;
  END IF;

  SELECT t.used_minor, (SELECT grant_cap(kind, t.approved_minor) FROM grants WHERE id = key.grant_id)
  INTO used, cap FROM totals t WHERE t.budget = key.budget AND t.currency = claim.currency;
  cap := coalesce(cap, (key.lifetime_caps ->> claim.currency)::bigint);
  IF (cap IS NULL OR coalesce(used, 0) + claim.amount_minor <= cap)
     AND capped_day(key, claim.currency) IS NOT NULL THEN
    SELECT used_minor INTO used FROM daily_totals WHERE budget = key.budget AND day = utc_today();
    cap := key.daily_usd_cap_minor;
    period := 'daily';
  END IF;
  IF cap IS NULL OR coalesce(used, 0) + claim.amount_minor > cap THEN
    claim.refusal := 'spend_cap_exceeded';
    claim.cap := jsonb_build_object('period', period, 'currency', claim.currency,
                                    'cap_minor', coalesce(cap, 0), 'used_minor', coalesce(used, 0));
  END IF;
END $$;

-- A retry reuses its reservation. Any other request must pass every check to get one.
CREATE OR REPLACE FUNCTION reserve(INOUT claim claim, key keys, ends_by timestamptz) LANGUAGE plpgsql AS $$
DECLARE
  earlier attempts;
  held reservations;
BEGIN
  IF claim.action = 'confirm' THEN
    SELECT * INTO held FROM reservations WHERE object_id = claim.target AND budget = key.budget;
  ELSE
    SELECT * INTO earlier FROM attempts WHERE digest = claim.digest;
    IF FOUND THEN
      -- Stripe will replay its stored answer, which moves nothing.
      IF earlier.answered AND stripe_remembers(earlier.first_sent_at) THEN RETURN; END IF;
      SELECT * INTO held FROM reservations WHERE id = earlier.reservation_id AND state <> 'freed';
      IF FOUND AND NOT stripe_remembers(earlier.first_sent_at) THEN
        claim.refusal := 'duplicate_payment';
        RETURN;
      END IF;
    END IF;
  END IF;

  IF held.state = 'reserved' AND bill_is_held_by_another(claim, key, held.id) THEN
    claim.refusal := 'duplicate_payment';
  ELSIF held.id IS NULL OR held.state = 'freed' THEN
    claim.refusal := coalesce(grant_refusal(claim, key), currency_refusal(claim, key));
    IF claim.refusal IS NULL THEN claim := check_duplicate(claim, key); END IF;
    IF claim.refusal IS NULL THEN claim := check_caps(claim, key); END IF;
    IF claim.refusal IS NOT NULL THEN RETURN; END IF;
    IF held.id IS NULL THEN
      INSERT INTO reservations (budget, object_id, bill_key, party, amount_minor, currency, day, state)
      VALUES (key.budget, CASE WHEN claim.action = 'confirm' THEN claim.target END, claim.bill_key,
              claim.party, claim.amount_minor, claim.currency, capped_day(key, claim.currency), 'reserved')
      RETURNING id INTO held.id;
    ELSE
      UPDATE reservations
      SET (bill_key, party, amount_minor, currency, day, state, reserved_at) =
          (claim.bill_key, claim.party, claim.amount_minor, claim.currency, capped_day(key, claim.currency),
           'reserved', clock_timestamp())
      WHERE id = held.id;
    END IF;
  END IF;
  IF claim.refusal IS NOT NULL THEN RETURN; END IF;

  INSERT INTO attempts AS a (digest, reservation_id, open_sends, ended_by)
  VALUES (claim.digest, held.id, 1, ends_by)
  ON CONFLICT (digest) DO UPDATE SET
    reservation_id = held.id,
    open_sends = a.open_sends + 1,
    ended_by = ends_by,
    answered = a.answered AND stripe_remembers(a.first_sent_at),
    -- Stripe's 24 hours start over only if nothing that was sent before still counts.
    first_sent_at = CASE
      WHEN a.reservation_id = held.id
           AND (a.open_sends > 0 OR (a.answered AND stripe_remembers(a.first_sent_at)))
      THEN a.first_sent_at ELSE excluded.first_sent_at END;
END $$;

CREATE OR REPLACE FUNCTION judge(INOUT claim claim, key keys, holds_lock boolean, ends_by timestamptz)
LANGUAGE plpgsql AS $$
BEGIN
  claim.refusal := CASE WHEN key.id IS NULL THEN 'key_invalid' ELSE key_refusal(key.revoked_at, key.expires_at) END;
  IF claim.refusal IS NOT NULL OR claim.action = 'read' THEN RETURN; END IF;

  IF claim.action IN ('confirm', 'refund') THEN claim := price(claim, key); END IF;
  IF claim.refusal IS NOT NULL THEN RETURN; END IF;

  IF NOT holds_lock THEN
    claim.refusal := 'idempotency_key_in_use';
  ELSIF claim.action = 'prepare' THEN
    claim.refusal := coalesce(grant_refusal(claim, key), currency_refusal(claim, key));
  ELSIF claim.action <> 'write' THEN
    claim := reserve(claim, key, ends_by);
  END IF;
END $$;

-- Claims are judged in turn, since each counts against the next. Their locks take one statement for the
-- whole group, as do their audit rows. So of two claims with one idempotency key, the second is told
-- that it is in use, even if the first is then refused.
CREATE OR REPLACE FUNCTION admit(replica uuid, longest_flight interval, claims jsonb)
RETURNS TABLE (refusal text, cap jsonb, admitted_at text)
LANGUAGE plpgsql SET search_path = billonce_vault SET enable_seqscan = off
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  given claim[];
  judged claim[];
  locked uuid[];
  claim claim;
  key keys;
  at timestamptz;
BEGIN
  PERFORM take_lock();
  at := clock_timestamp();
  admitted_at := to_jsonb(at) #>> '{}';
  given := ARRAY(SELECT c FROM jsonb_populate_recordset(NULL::claim, claims) c);
  WITH taken AS (
    INSERT INTO in_flight (idempotency_key, request_id, replica_id, expires_at)
    SELECT c.idempotency_key, c.id, replica, at + longest_flight FROM unnest(given) c
    WHERE c.idempotency_key IS NOT NULL AND c.refusal IS NULL
    ON CONFLICT DO NOTHING RETURNING request_id
  )
  SELECT ARRAY(TABLE taken) INTO locked;

  FOREACH claim IN ARRAY given LOOP
    IF claim.refusal IS NULL THEN
      IF key.id IS DISTINCT FROM claim.key_id THEN SELECT * INTO key FROM keys WHERE id = claim.key_id; END IF;
      claim := judge(claim, key, claim.id = ANY (locked), at + longest_flight);
      IF claim.refusal IS NOT NULL THEN
        DELETE FROM in_flight WHERE idempotency_key = claim.idempotency_key AND request_id = claim.id;
      END IF;
    END IF;
    judged := array_append(judged, claim);
    refusal := claim.refusal;
    cap := claim.cap;
    RETURN NEXT;
  END LOOP;

  INSERT INTO requests
  SELECT c.id, at, c.key_id, c.caller, c.endpoint, c.customer, c.amount_minor, c.currency, c.audited_key,
         c.refusal, coalesce(c.possible_duplicate OR c.refusal = 'duplicate_payment', false)
  FROM unnest(judged) c;
END $$;
