SET LOCAL search_path = billonce_vault;

-- The vault's API passes errors with this state on to its caller.
CREATE OR REPLACE FUNCTION fail(code text, message text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION USING ERRCODE = 'BV000', MESSAGE = message, DETAIL = code;
END $$;

CREATE OR REPLACE FUNCTION is_open(g grants) RETURNS boolean LANGUAGE sql AS $$
  SELECT g.closed_at IS NULL AND g.expires_at > clock_timestamp()
$$;

-- Each period is worth a whole ceiling, so only those that a schedule could be billing now qualify:
-- arrears, a few that were missed, and one in advance.
CREATE OR REPLACE FUNCTION current_periods(period_length text) RETURNS SETOF text LANGUAGE sql STABLE AS $$
  SELECT to_char(utc_today() + n * step, spelling)
  FROM (VALUES ('month', interval '1 month', 'YYYY-MM', 3),
               ('week', interval '1 week', 'IYYY-"W"IW', 3),
               ('day', interval '1 day', 'YYYY-MM-DD', 7)) AS lengths (name, step, spelling, back),
    generate_series(-back, 1) AS n
  WHERE name = period_length
$$;

-- The ceiling under which the worker's token may work on a grant.
CREATE OR REPLACE FUNCTION ceiling_over(grant_id text, its_series text, its_period text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  covering ceilings;
BEGIN
  SELECT * INTO covering FROM ceilings WHERE series = its_series;
  IF NOT FOUND THEN
    PERFORM fail('forbidden', format('No ceiling covers %s, so it needs the admin token.', grant_id));
  END IF;
  IF its_period NOT IN (SELECT current_periods(covering.period_length)) THEN
    PERFORM fail('forbidden', format(
      '%s is not a %s near today, so it needs the admin token.', its_period, covering.period_length));
  END IF;
  RETURN covering.caps;
END $$;

CREATE OR REPLACE FUNCTION open_grant(
  grant_id text, kind text, label text, series text, period text, expires_at timestamptz, as_admin boolean)
RETURNS void LANGUAGE plpgsql SET search_path = billonce_vault AS $$
#variable_conflict use_variable
DECLARE
  existing grants;
BEGIN
  PERFORM take_lock();
  SELECT * INTO existing FROM grants g WHERE g.id = grant_id;
  IF NOT as_admin THEN
    PERFORM ceiling_over(grant_id, series, period);
    IF kind <> 'payments' OR expires_at > now() + interval '1 year'
       OR (existing.id IS NOT NULL AND NOT (existing.delegated AND is_open(existing))) THEN
      PERFORM fail('forbidden', format('Opening %s like this needs the admin token.', grant_id));
    END IF;
  END IF;
  IF existing.kind <> kind THEN
    PERFORM fail('invalid_request', format('%s is already a grant of %s.', grant_id, existing.kind));
  END IF;

  IF existing.id IS NULL THEN
    INSERT INTO grants (id, kind, label, series, period, delegated, expires_at)
    VALUES (grant_id, kind, coalesce(label, grant_id), series, period, NOT as_admin, expires_at);
    RETURN;
  END IF;
  IF is_open(existing) THEN expires_at := greatest(expires_at, existing.expires_at); END IF;
  UPDATE grants g SET kind = kind, label = coalesce(label, g.label), delegated = NOT as_admin,
                      series = coalesce(series, g.series), period = coalesce(period, g.period),
                      expires_at = expires_at, closed_at = NULL
  WHERE g.id = grant_id;
  -- A key that has expired stays dead, and the reopened grant gets a new one.
  UPDATE keys k SET expires_at = CASE WHEN is_open(existing) THEN expires_at ELSE k.expires_at END,
                    revoked_at = CASE WHEN NOT is_open(existing) THEN now() END
  WHERE k.grant_id = grant_id AND k.revoked_at IS NULL;
END $$;

CREATE OR REPLACE FUNCTION close_grant(closing text) RETURNS void
LANGUAGE plpgsql SET search_path = billonce_vault AS $$
BEGIN
  PERFORM take_lock();
  INSERT INTO grants (id, label, expires_at, closed_at) VALUES (closing, closing, now(), now())
  ON CONFLICT (id) DO UPDATE SET closed_at = coalesce(grants.closed_at, now());
  UPDATE keys SET revoked_at = now() WHERE grant_id = closing AND revoked_at IS NULL;
END $$;

CREATE OR REPLACE FUNCTION is_held(bill bills) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  RETURN EXISTS (
    SELECT FROM reservations WHERE bill_key = bill.key AND budget = bill.grant_id AND state <> 'freed');
END $$;

-- Where these bills are stored. Given a list of keys, the planner may choose to read the whole grant.
CREATE OR REPLACE FUNCTION rows_of(of_grant text, bill_keys text[]) RETURNS tid[] LANGUAGE sql STABLE AS $$
  SELECT array_agg((SELECT ctid FROM bills WHERE grant_id = of_grant AND key = wanted))
  FROM unnest(bill_keys) wanted
$$;

-- Removes bills, and takes them off the grant's count and totals.
CREATE OR REPLACE FUNCTION remove_bills(from_grant text, bill_keys text[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  WITH removed AS (
    DELETE FROM bills WHERE ctid = ANY ((SELECT rows_of(from_grant, bill_keys))::tid[])
    RETURNING currency, amount_minor
  ), counted AS (
    UPDATE grants SET bill_count = bill_count - (SELECT count(*) FROM removed) WHERE id = from_grant
  )
  UPDATE totals t SET approved_minor = t.approved_minor - gone.amount_minor
  FROM (SELECT currency, sum(amount_minor) AS amount_minor FROM removed GROUP BY currency) gone
  WHERE t.budget = from_grant AND t.currency = gone.currency;
END $$;

-- What put_bills would add to or replace in the grant. Each row is probed by its own key, whatever
-- the planner believes of a table that grows by a million rows in a minute.
CREATE OR REPLACE FUNCTION changed_bills(into_grant text, page jsonb) RETURNS TABLE (given bills, stored bills)
LANGUAGE sql STABLE AS $$
  SELECT given, found.stored
  FROM jsonb_to_recordset(page) p (key text, customer text, amount bigint, currency text, payment_intent text),
    LATERAL (SELECT ROW(into_grant, p.key, p.customer, p.amount, p.currency, p.payment_intent, false)::bills)
      AS row_of (given)
    LEFT JOIN LATERAL (SELECT b AS stored FROM bills b WHERE b.grant_id = into_grant AND b.key = p.key LIMIT 1)
      AS found ON true
  WHERE given IS DISTINCT FROM found.stored
$$;

CREATE OR REPLACE FUNCTION put_bills(into_grant text, page jsonb, as_admin boolean, max_bills integer) RETURNS void
LANGUAGE plpgsql SET search_path = billonce_vault SET enable_seqscan = off SET jit = off AS $$
DECLARE
  target grants;
  fresh bills[];
  replaced bills[];
  ceiling_caps jsonb;
BEGIN
  PERFORM take_lock();
  SELECT * INTO target FROM grants WHERE id = into_grant;
  IF NOT as_admin THEN
    ceiling_caps := ceiling_over(into_grant, target.series, target.period);
    IF NOT target.delegated THEN
      PERFORM fail('forbidden', format('Only the admin token may add bills to %s.', into_grant));
    END IF;
  END IF;
  IF target.id IS NULL OR NOT is_open(target) THEN
    PERFORM fail('grant_closed', format('The grant %s is not open.', into_grant));
  END IF;

  SELECT coalesce(array_agg(given), '{}'), array_agg(stored) FILTER (WHERE (stored).key IS NOT NULL)
  INTO fresh, replaced FROM changed_bills(into_grant, page);
  IF EXISTS (SELECT FROM unnest(fresh) WHERE (payment_intent IS NULL) = (target.kind = 'refunds')) THEN
    PERFORM fail('invalid_request', 'Each refund needs a payment_intent, and a payment takes none.');
  END IF;
  -- Shrinking a paid bill would make room under the ceiling for money that is already spent.
  IF NOT as_admin AND EXISTS (SELECT FROM unnest(replaced) b WHERE is_held(b)) THEN
    PERFORM fail('forbidden', 'Only the admin token may change a bill that has a payment.');
  END IF;

  PERFORM remove_bills(into_grant, ARRAY(SELECT key FROM unnest(replaced)));
  INSERT INTO bills SELECT * FROM unnest(fresh);
  INSERT INTO totals (budget, currency, approved_minor)
  SELECT into_grant, currency, sum(amount_minor) FROM unnest(fresh) GROUP BY currency
  ON CONFLICT (budget, currency) DO UPDATE SET approved_minor = totals.approved_minor + excluded.approved_minor;
  UPDATE grants SET bill_count = bill_count + cardinality(fresh), delegated = NOT as_admin
  WHERE id = into_grant RETURNING * INTO target;

  IF target.bill_count > max_bills THEN
    PERFORM fail('limit_exceeded', format('A grant holds at most %s bills.', max_bills));
  END IF;
  IF NOT as_admin AND EXISTS (
    SELECT FROM totals
    WHERE budget = into_grant AND approved_minor > coalesce((ceiling_caps ->> currency)::bigint, 0)
  ) THEN
    PERFORM fail('ceiling_exceeded', format(
      'The bills of %s would pass its ceiling of %s (minor units).', into_grant, ceiling_caps));
  END IF;

  PERFORM match_payment(o) FROM objects o
  WHERE o.bill_key = ANY (ARRAY(SELECT key FROM unnest(fresh))) AND o.bill_key IS NOT NULL
    AND o.standing IN ('pending', 'paid');
END $$;

CREATE OR REPLACE FUNCTION withdraw_bills(from_grant text, bill_keys text[]) RETURNS void
LANGUAGE plpgsql SET search_path = billonce_vault SET enable_seqscan = off SET jit = off AS $$
DECLARE
  unheld text[];
BEGIN
  PERFORM take_lock();
  WITH marked AS (
    UPDATE bills b SET withdrawn = true WHERE ctid = ANY ((SELECT rows_of(from_grant, bill_keys))::tid[])
    RETURNING key, is_held(b) AS held
  )
  SELECT array_agg(key) INTO unheld FROM marked WHERE NOT held;
  PERFORM remove_bills(from_grant, unheld);
END $$;

-- The grant's one live key, which takes the id `new_id` if it has to be made.
CREATE OR REPLACE FUNCTION mint_grant_key(for_grant text, new_id text, endpoints_by_kind jsonb) RETURNS SETOF keys
LANGUAGE plpgsql SET search_path = billonce_vault AS $$
DECLARE
  source grants;
BEGIN
  PERFORM take_lock();
  SELECT * INTO source FROM grants g WHERE id = for_grant AND is_open(g);
  IF NOT FOUND THEN
    PERFORM fail('grant_closed', format('The grant %s is not open. A new approval opens it.', for_grant));
  END IF;
  INSERT INTO keys (id, label, purpose, grant_id, allowed_endpoints, expires_at)
  VALUES (new_id, source.label, 'grant', for_grant,
          ARRAY(SELECT jsonb_array_elements_text(endpoints_by_kind -> source.kind)), source.expires_at)
  ON CONFLICT DO NOTHING;
  RETURN QUERY SELECT * FROM keys WHERE grant_id = for_grant AND revoked_at IS NULL;
END $$;

-- Revoking a grant's key also closes the grant, or a worker could simply mint another.
CREATE OR REPLACE FUNCTION revoke_key(key_id text) RETURNS void
LANGUAGE plpgsql SET search_path = billonce_vault AS $$
DECLARE
  its_grant text;
BEGIN
  PERFORM take_lock();
  UPDATE keys SET revoked_at = now() WHERE id = key_id AND revoked_at IS NULL RETURNING grant_id INTO its_grant;
  IF its_grant IS NOT NULL THEN PERFORM close_grant(its_grant); END IF;
END $$;

CREATE OR REPLACE FUNCTION caps_of(grant_id text) RETURNS jsonb LANGUAGE sql STABLE SET search_path = billonce_vault AS $$
  SELECT coalesce(jsonb_object_agg(t.currency, grant_cap(g.kind, t.approved_minor)), '{}')
  FROM grants g JOIN totals t ON t.budget = g.id
  WHERE g.id = grant_id AND (t.approved_minor > 0 OR t.used_minor > 0)
$$;

CREATE OR REPLACE FUNCTION spent_of(its_budget text) RETURNS jsonb LANGUAGE sql STABLE SET search_path = billonce_vault AS $$
  SELECT coalesce(jsonb_object_agg(currency, used_minor), '{}')
  FROM totals WHERE budget = its_budget AND (approved_minor > 0 OR used_minor > 0)
$$;

CREATE OR REPLACE FUNCTION iso_time(at timestamptz) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')
$$;

-- Sorting is off so that a page walks the index, even before the table has been analysed.
CREATE OR REPLACE FUNCTION list_bills(of_grant text, after_key text, page_size integer) RETURNS SETOF jsonb
LANGUAGE sql STABLE SET search_path = billonce_vault SET enable_seqscan = off SET enable_sort = off
SET jit = off AS $$
  SELECT jsonb_strip_nulls(jsonb_build_object('key', b.key, 'customer', b.customer, 'amount', b.amount_minor,
                                              'currency', b.currency, 'payment_intent', b.payment_intent))
         || jsonb_build_object('payment', held.payment)
  FROM bills b
  LEFT JOIN LATERAL (
    SELECT jsonb_build_object('payment_intent', coalesce(b.payment_intent, r.object_id), 'state', r.state)
    FROM reservations r WHERE r.bill_key = b.key AND r.budget = b.grant_id AND r.state <> 'freed'
    ORDER BY r.state = 'spent' DESC, r.id LIMIT 1
  ) AS held (payment) ON true
  WHERE b.grant_id = of_grant AND b.key > after_key AND (NOT b.withdrawn OR held.payment IS NOT NULL)
  ORDER BY b.key LIMIT page_size
$$;
