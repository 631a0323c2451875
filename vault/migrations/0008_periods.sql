-- A ceiling is for each period of one length. It covers the grants that name its series.
ALTER TABLE billonce_vault.ceilings
  ADD period_length text NOT NULL DEFAULT 'month' CHECK (period_length IN ('month', 'week', 'day'));

ALTER TABLE billonce_vault.grants
  ADD series text,
  ADD period text,
  -- A second grant for a period would be a second ceiling, and would outlive the first's closing.
  ADD CONSTRAINT period_has_one_grant CHECK (
    num_nulls(series, period) = 2 OR id IS NOT DISTINCT FROM series || ':' || period
  );

UPDATE billonce_vault.grants SET series = split_part(id, ':', 1), period = split_part(id, ':', 2)
WHERE id ~ '^[^:]+:\d{4}-\d{2}$';

DROP FUNCTION IF EXISTS billonce_vault.ceiling_over, billonce_vault.open_grant;
