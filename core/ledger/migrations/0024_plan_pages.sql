-- Each plan as it was last worked out, so that showing it reads no bills. Approval never relies on it.
CREATE TABLE billonce.plan_summaries (
  plan_id text PRIMARY KEY REFERENCES billonce.plans ON DELETE CASCADE,
  summary jsonb NOT NULL,
  summarized_at timestamptz NOT NULL,
  superseded_by text
);

-- How the series' last uploaded file was read. It serves only a file with the same columns.
CREATE TABLE billonce.series_layouts (
  series text PRIMARY KEY,
  header json NOT NULL,
  reading json NOT NULL
);

-- For a page of a plan's lines, in the source's order or by search.
CREATE INDEX plan_customers_by_line ON billonce.plan_customers (plan_id, ((rows -> 0 -> 'line')::integer));
CREATE INDEX plan_customers_by_invoice ON billonce.plan_customers USING gin (hashes);
CREATE INDEX plan_bills_by_customer ON billonce.plan_bills (plan_id, customer);
CREATE INDEX plan_bills_by_cause ON billonce.plan_bills (plan_id, cause, coalesce(lines[1], 0), key)
  WHERE cause IS NOT NULL;
