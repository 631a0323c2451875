-- Each invoice's share of each bill. While a correction waits for a PaymentIntent to be cancelled,
-- the bill has two sets: its own, and those of its `closing`. `is_latest` marks the newer.
CREATE OR REPLACE VIEW billonce.allocations AS
SELECT key, customer, set_aside, status, due_at IS NOT NULL AS is_open, refunded_minor,
  terms.currency, is_latest, hash, coalesce(recurrence, 0) AS recurrence, reference,
  "amountMinor" AS amount_minor, coalesce("totalMinor", "amountMinor") AS total_minor,
  "issuedOn" AS issued_on
FROM billonce.bills, LATERAL (VALUES
  (details, currency, due_at IS NULL OR closing -> 'terms' IS NULL),
  (closing #> '{terms,details}', closing #>> '{terms,currency}', due_at IS NOT NULL)
) AS terms (details, currency, is_latest),
  jsonb_to_recordset(terms.details -> 'invoices') AS allocation
    (hash text COLLATE "C", recurrence integer, reference text, "amountMinor" bigint, "totalMinor" bigint,
      "issuedOn" date);

-- Files the invoices of bills that are new, reopened or corrected, and refuses to let one be
-- collected twice. Two writers of one invoice meet on its row, so the later sees the earlier.
CREATE OR REPLACE FUNCTION billonce.record_invoices() RETURNS trigger LANGUAGE plpgsql
SET jit = off SET enable_nestloop = off AS $$
DECLARE
  touched text[];
  shared text[];
  violation text;
BEGIN
  IF TG_OP = 'INSERT' THEN
    touched := ARRAY(SELECT key FROM is_now);
  ELSE
    -- A set operation stays linear, where a join's plan could be cached for one row.
    touched := ARRAY(SELECT key FROM (
      SELECT key, due_at IS NULL, details -> 'invoices', closing #> '{terms,details,invoices}'
      FROM is_now WHERE due_at IS NOT NULL AND NOT billonce.is_in_flight(status) OR closing IS NOT NULL
        OR status IN ('cancelled', 'skipped')
      EXCEPT
      SELECT key, due_at IS NULL, details -> 'invoices', closing #> '{terms,details,invoices}' FROM was
    ) AS changed (key));
  END IF;
  IF touched = '{}' THEN RETURN NULL; END IF;

  -- A payment of release 0.1.0 that is found in Stripe has only references. As in the migration that
  -- made the table, those beyond ASCII go under the empty hash.
  INSERT INTO billonce.invoices AS invoice (hash, customer, recurrence, reference, currency, bill_keys)
  SELECT CASE WHEN reference ~ '[^\x01-\x7f]' THEN '' ELSE translate(left(encode(
      sha256(convert_to(lower(btrim(reference) COLLATE "C"), 'UTF8')), 'base64'), 12), '+/', '-_') END,
    customer, 0, min(reference), min(currency), array_agg(DISTINCT key)
  FROM is_now, jsonb_array_elements_text(details -> 'references') AS reference
  WHERE NOT details ? 'invoices' GROUP BY 1, 2
  ON CONFLICT (hash, customer, recurrence) DO UPDATE
  SET bill_keys = ARRAY(SELECT DISTINCT unnest(invoice.bill_keys || excluded.bill_keys));

  WITH filed AS (
    INSERT INTO billonce.invoices AS invoice
    SELECT hash, customer, recurrence, min(reference),
      coalesce(min(currency) FILTER (WHERE is_latest), min(currency)),
      (array_agg(total_minor ORDER BY abs(total_minor) DESC)
        FILTER (WHERE is_latest AND is_open AND NOT set_aside))[1],
      array_agg(DISTINCT key), min(issued_on) FILTER (WHERE is_latest)
    FROM billonce.allocations WHERE key = ANY (touched) GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
    ON CONFLICT (hash, customer, recurrence) DO UPDATE SET
      currency = CASE WHEN excluded.amount_minor IS NULL THEN invoice.currency ELSE excluded.currency END,
      amount_minor = coalesce(excluded.amount_minor, invoice.amount_minor),
      issued_on = coalesce(CASE WHEN excluded.amount_minor IS NULL THEN invoice.issued_on END,
        excluded.issued_on, invoice.issued_on),
      bill_keys = ARRAY(SELECT DISTINCT unnest(invoice.bill_keys || excluded.bill_keys))
    RETURNING bill_keys
  )
  SELECT array_agg(DISTINCT key) INTO shared
  FROM filed, unnest(bill_keys) AS key WHERE cardinality(bill_keys) > 1;
  IF shared IS NULL THEN RETURN NULL; END IF;

  SELECT coalesce(reference, hash) || ' of ' || customer || ' ' || problem INTO violation FROM (
    SELECT customer, hash, min(reference) AS reference, CASE
      WHEN count(DISTINCT key) FILTER (WHERE is_open AND amount_minor > 0) > 1
        THEN 'would be on two open bills'
      WHEN sum(greatest(abs(amount_minor) - refunded_minor, 0)) FILTER (WHERE is_latest)
        > max(abs(total_minor)) FILTER (WHERE is_latest AND is_open)
        THEN 'would be collected past its amount'
    END AS problem
    FROM billonce.allocations LEFT JOIN unnest(touched) AS written (written_key) ON written_key = key
    WHERE key = ANY (shared) AND NOT set_aside AND (is_open OR status = 'paid')
    GROUP BY customer, hash, recurrence
    -- What Stripe shows to be in flight or paid is always recorded.
    HAVING bool_or(written_key IS NOT NULL AND is_latest AND is_open AND NOT billonce.is_in_flight(status))
  ) AS checked WHERE problem IS NOT NULL LIMIT 1;
  IF FOUND THEN
    RAISE check_violation USING MESSAGE = 'invoice ' || violation;
  END IF;
  RETURN NULL;
END $$;

DROP TRIGGER IF EXISTS record_new_invoices ON billonce.bills;
CREATE TRIGGER record_new_invoices AFTER INSERT ON billonce.bills REFERENCING NEW TABLE AS is_now
  FOR EACH STATEMENT EXECUTE FUNCTION billonce.record_invoices();
DROP TRIGGER IF EXISTS record_changed_invoices ON billonce.bills;
CREATE TRIGGER record_changed_invoices AFTER UPDATE ON billonce.bills
  REFERENCING OLD TABLE AS was NEW TABLE AS is_now
  FOR EACH STATEMENT EXECUTE FUNCTION billonce.record_invoices();
