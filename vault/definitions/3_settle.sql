-- What happens once Stripe has answered, or has failed to.
SET LOCAL search_path = billonce_vault;

-- Answers arrive late and out of order, and a replayed one shows an old state. So a payment counts
-- as no longer in flight only on a fresh answer, requested after it was last seen in flight.
-- Returns the reservations that it has brought up to date.
CREATE OR REPLACE FUNCTION observe(seen objects, report report) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
  known objects;
  fresh boolean;
  holder record;
  restated bigint[] := '{}';
  in_a_grant boolean := false;
BEGIN
  seen.recorded_at := clock_timestamp();
  SELECT * INTO known FROM objects WHERE id = seen.id;
  IF NOT FOUND THEN
    INSERT INTO objects SELECT seen.*;
    IF seen.standing = 'idle' THEN RETURN restated; END IF;
  ELSE
    fresh := NOT report.replayed AND report.admitted_at > known.recorded_at;
    IF known.standing = 'void'
       OR (known.standing = 'paid' AND seen.standing <> 'void')
       OR (seen.standing = 'idle' AND NOT fresh) THEN
      RETURN restated;
    END IF;
    UPDATE objects
    SET (customer, amount_minor, currency, bill_key, diverted, standing, recorded_at) =
        (seen.customer, seen.amount_minor, seen.currency, seen.bill_key, seen.diverted, seen.standing,
         seen.recorded_at)
    WHERE id = seen.id;
  END IF;

  FOR holder IN
    UPDATE reservations
    SET (state, amount_minor, currency) = (state_of(id, seen.standing), seen.amount_minor, seen.currency)
    WHERE object_id = seen.id RETURNING id, budget
  LOOP
    restated := restated || holder.id;
    in_a_grant := in_a_grant OR NOT starts_with(holder.budget, 'key/');
  END LOOP;
  IF NOT in_a_grant AND seen.bill_key IS NOT NULL AND seen.standing IN ('pending', 'paid') THEN
    PERFORM match_payment(seen);
  END IF;
  RETURN restated;
END $$;

-- Ties an attempt to the object that its answer names, and returns that object's reservation.
CREATE OR REPLACE FUNCTION name_object(attempt attempts, object text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  own reservations;
  holder bigint;
BEGIN
  SELECT * INTO own FROM reservations WHERE id = attempt.reservation_id;
  IF own.object_id = object THEN RETURN own.id; END IF;

  SELECT id INTO holder FROM reservations WHERE object_id = object AND budget = own.budget;
  IF holder IS NULL AND own.object_id IS NULL THEN
    UPDATE reservations SET object_id = object WHERE id = own.id;
    RETURN own.id;
  ELSIF holder IS NULL THEN
    -- Stripe forgot the key before its time and made a second object, which counts as well.
    INSERT INTO reservations (budget, object_id, bill_key, party, amount_minor, currency, day, state)
    VALUES (own.budget, object, own.bill_key, own.party, own.amount_minor, own.currency, own.day, 'reserved')
    RETURNING id INTO holder;
  END IF;
  UPDATE attempts SET reservation_id = holder WHERE digest = attempt.digest;
  PERFORM restate(own.id);
  RETURN holder;
END $$;

-- Lists are consistent, so a refund that a later, complete list lacks was never made.
CREATE OR REPLACE FUNCTION free_unlisted_refunds(report report) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  reservation bigint;
BEGIN
  FOR reservation IN
    SELECT r.id FROM reservations r
    WHERE r.party = report.all_refunds_of AND r.state = 'reserved' AND r.object_id IS NULL
      AND NOT EXISTS (SELECT FROM attempts a WHERE a.reservation_id = r.id AND a.ended_by >= report.admitted_at)
      AND NOT EXISTS (
        SELECT FROM unnest(report.objects) listed
        WHERE listed.standing <> 'void' AND listed.bill_key IS NOT DISTINCT FROM r.bill_key
          AND (r.bill_key IS NOT NULL OR listed.amount_minor <= r.amount_minor))
  LOOP
    UPDATE attempts SET open_sends = 0 WHERE reservation_id = reservation;
    PERFORM restate(reservation);
  END LOOP;
END $$;

CREATE OR REPLACE FUNCTION record_answer(report report, held_lock boolean) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  attempt attempts;
  own bigint;
  seen objects;
  restated bigint[] := '{}';
BEGIN
  IF report.action = 'confirm' AND report.objects[1].standing = 'paid' THEN
    -- No send can move a paid PaymentIntent's money again, so there is no more need to count them.
    DELETE FROM attempts WHERE digest = report.digest RETURNING reservation_id INTO own;
  ELSIF report.digest IS NOT NULL THEN
    SELECT * INTO attempt FROM attempts WHERE digest = report.digest;
    own := attempt.reservation_id;
  END IF;
  IF attempt.digest IS NOT NULL THEN
    UPDATE attempts SET
      open_sends = CASE
        -- Stripe runs a key once, so its result settles every send, while it remembers the key.
        WHEN report.outcome = 'executed' AND stripe_remembers(first_sent_at) THEN 0
        WHEN report.outcome <> 'unknown' AND held_lock THEN greatest(open_sends - 1, 0)
        ELSE open_sends END,
      answered = answered OR report.outcome = 'executed',
      -- A 409 says that Stripe is still at work on an earlier send.
      ended_by = CASE WHEN held_lock AND report.stripe_status IS DISTINCT FROM 409 THEN clock_timestamp()
                      ELSE ended_by END
    WHERE digest = report.digest;
    IF attempt.answered AND report.replayed THEN
      -- The vault has seen this answer before, and may know better by now.
      report.objects := '{}';
    ELSIF report.outcome = 'executed' AND cardinality(report.objects) > 0 THEN
      own := name_object(attempt, report.objects[1].id);
    END IF;
  END IF;

  FOREACH seen IN ARRAY report.objects LOOP
    restated := observe(seen, report) || restated;
  END LOOP;
  IF own IS NOT NULL AND own <> ALL (restated) THEN PERFORM restate(own); END IF;
  IF report.all_refunds_of IS NOT NULL THEN PERFORM free_unlisted_refunds(report); END IF;
END $$;

-- Safe to repeat. It does not wait for the disk: the next admit's commit flushes it, and a database
-- crash before that only leaves money reserved.
CREATE OR REPLACE FUNCTION settle(reports jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = billonce_vault SET enable_seqscan = off
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  given report[] := ARRAY(SELECT r FROM jsonb_populate_recordset(NULL::report, reports) r);
  unrecorded uuid[];
  unlocked uuid[];
  report report;
BEGIN
  PERFORM take_lock(), set_config('synchronous_commit', 'off', true);
  WITH audited AS (
    INSERT INTO answers SELECT request_id, stripe_status, stripe_request_id, refusal FROM unnest(given)
    ON CONFLICT DO NOTHING RETURNING request_id
  ), released AS (
    DELETE FROM in_flight
    WHERE idempotency_key = ANY (ARRAY(SELECT idempotency_key FROM unnest(given)))
      AND request_id = ANY (ARRAY(SELECT request_id FROM unnest(given)))
    RETURNING request_id
  )
  SELECT ARRAY(TABLE audited), ARRAY(TABLE released) INTO unrecorded, unlocked;

  FOREACH report IN ARRAY given LOOP
    IF report.request_id = ANY (unrecorded) THEN
      PERFORM record_answer(report, report.request_id = ANY (unlocked));
      unrecorded := array_remove(unrecorded, report.request_id);
    END IF;
  END LOOP;
END $$;

-- Records this replica's heartbeat, unlocks what dead replicas had in flight, and counts live ones.
-- An unlocked send stays open: nobody knows what became of it.
CREATE OR REPLACE FUNCTION heartbeat(replica uuid, silence interval) RETURNS bigint
LANGUAGE plpgsql SET search_path = billonce_vault AS $$
BEGIN
  PERFORM take_lock();
  INSERT INTO replicas VALUES (replica, clock_timestamp())
  ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at;
  DELETE FROM replicas WHERE seen_at < now() - silence;
  DELETE FROM in_flight
  WHERE expires_at < now() OR (replica_id NOT IN (SELECT id FROM replicas) AND locked_at < now() - silence);
  RETURN (SELECT count(*) FROM replicas);
END $$;
