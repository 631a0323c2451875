-- A customer may now have several bills in a run.
DROP INDEX billonce.one_bill_per_customer;
CREATE INDEX bills_of_customer ON billonce.bills (customer, run_id) WHERE NOT set_aside;

-- Each invoice, with every bill and rejected row that has had it. A trigger on bills keeps it.
CREATE TABLE billonce.invoices (
  hash text COLLATE "C" NOT NULL,
  customer text COLLATE "C" NOT NULL,
  recurrence integer NOT NULL,
  reference text,
  currency text NOT NULL,
  -- As it was last put on an open bill. Null if it never was, or if only release 0.1.0 has billed it.
  amount_minor bigint,
  bill_keys text[] COLLATE "C" NOT NULL,
  PRIMARY KEY (hash, customer, recurrence)
);

-- How PostgreSQL folds the case of other than ASCII depends on the server. Such references are
-- filed under the empty hash, which every plan for the customer reads.
INSERT INTO billonce.invoices (hash, customer, recurrence, reference, currency, bill_keys)
SELECT CASE WHEN reference ~ '[^\x01-\x7f]' THEN '' ELSE translate(left(encode(
    sha256(convert_to(lower(btrim(reference) COLLATE "C"), 'UTF8')), 'base64'), 12), '+/', '-_') END,
  customer, 0, min(reference), min(currency), array_agg(DISTINCT key)
FROM billonce.bills, jsonb_array_elements_text(
  coalesce(details -> 'references', '[]') || coalesce(closing #> '{terms,details,references}', '[]')
) AS reference
GROUP BY 1, 2;

ALTER TABLE billonce.refunds
  -- The hash of the invoice that a partial refund is for, if it is for one.
  ADD invoice text,
  -- Part of the undo of a whole period, after which its invoices may be billed again. Those of release
  -- 0.1.0 are not marked: it had the right amounts billed under another series.
  ADD undo boolean NOT NULL DEFAULT false;
