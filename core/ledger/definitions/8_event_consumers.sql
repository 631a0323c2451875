-- Each event with its whole body.
CREATE OR REPLACE VIEW billonce.events AS
SELECT seq, at, 'msg_' || replace(id::text, '-', '') AS id, type,
  CASE WHEN bill_key IS NULL THEN data ELSE (
    SELECT jsonb_build_object(
        'series', series, 'period', period, 'customer', customer, 'key', key,
        'version', event.version, 'status', event.status, 'previousStatus', previous_status,
        'reason', event.reason, 'amountMinor', event.amount_minor,
        'refundedMinor', event.refunded_minor, 'currency', event.currency,
        'paymentIntent', event.payment_intent, 'needs', needs)
      || coalesce(data, billonce.event_details(details))
    FROM billonce.bills JOIN billonce.runs ON runs.id = run_id WHERE key = bill_key
  ) END AS data
FROM billonce.event_log AS event;

-- The first events that a consumer has yet to read. The settings keep it on the log's index.
CREATE OR REPLACE FUNCTION billonce.unread_events(consumer text, most integer)
RETURNS TABLE (seq bigint, at timestamptz, type text)
LANGUAGE sql STABLE SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
  SELECT event.* FROM unnest((SELECT unread FROM billonce.event_consumers WHERE name = consumer)) AS span,
    LATERAL (
      SELECT seq, at, type FROM billonce.event_log
      WHERE seq >= lower(span) AND seq < coalesce(upper(span), 9223372036854775807)
      ORDER BY seq LIMIT most
    ) AS event
  LIMIT most
$$;

-- Gives a consumer its next events and moves its cursor past them, so call it in the transaction
-- that deals with them. An event that commits late is in a gap, and comes with a later call.
CREATE OR REPLACE FUNCTION billonce.read_events(consumer text, most integer)
RETURNS TABLE (seq bigint, at timestamptz, type text) LANGUAGE plpgsql SET jit = off AS $$
DECLARE
  spans int8range[];
  gaps_are_final boolean := false;
  seqs bigint[];
  times timestamptz[];
  types text[];
BEGIN
  -- An idle consumer writes nothing.
  IF NOT EXISTS (SELECT FROM billonce.unread_events(consumer, 1)) THEN RETURN; END IF;
  SELECT unread INTO spans FROM billonce.event_consumers WHERE name = consumer FOR UPDATE;

  -- A writer locks the log before it takes a `seq`, and until it ends. With no such lock, whatever
  -- the next statement does not find in a gap was rolled back.
  IF cardinality(spans) > 1 AND current_setting('transaction_isolation') = 'read committed' THEN
    gaps_are_final := NOT EXISTS (
      SELECT FROM pg_locks WHERE relation = 'billonce.event_log'::regclass AND mode = 'RowExclusiveLock'
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database()));
  END IF;
  SELECT array_agg(event.seq), array_agg(event.at), array_agg(event.type) INTO seqs, times, types
  FROM billonce.unread_events(consumer, most) AS event;
  IF gaps_are_final AND cardinality(seqs) < most THEN spans := spans[cardinality(spans):]; END IF;

  -- Each range is cut at the events that were read from it.
  UPDATE billonce.event_consumers SET unread = ARRAY(
    SELECT rest FROM (
      SELECT int8range(cut + 1, lead(cut, 1, upper(span)) OVER (PARTITION BY span ORDER BY cut)) AS rest
      FROM unnest(spans) AS span, LATERAL (
        SELECT lower(span) - 1 UNION ALL SELECT taken FROM unnest(seqs) AS taken WHERE taken <@ span
      ) AS cuts (cut)
    ) AS pieces WHERE NOT isempty(rest) ORDER BY rest)
  WHERE name = consumer;
  RETURN QUERY SELECT * FROM unnest(seqs, times, types);
END $$;
