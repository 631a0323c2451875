-- Changes whenever this data may have been swapped for an older copy: a restart, a failover, or a
-- restore into a running server.
CREATE OR REPLACE FUNCTION billonce.database_epoch() RETURNS text LANGUAGE sql STABLE AS $$
  SELECT extract(epoch FROM pg_postmaster_start_time()) || '/'
    || pg_relation_filepath(to_regclass('billonce.bills'))
$$;

-- The gate on every claim and every attempt.
CREATE OR REPLACE FUNCTION billonce.may_charge(run billonce.runs) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT run.state = 'active' AND run.verified_in IS NOT DISTINCT FROM billonce.database_epoch()
$$;

-- Starts from the clock, so that a ledger made or approved anew is ahead of what any workflow remembers.
CREATE OR REPLACE FUNCTION billonce.next_revision(revision bigint) RETURNS bigint LANGUAGE sql AS $$
  SELECT greatest(revision + 1, (extract(epoch FROM clock_timestamp()) * 1000)::bigint)
$$;

CREATE OR REPLACE FUNCTION billonce.unix_ms(at timestamptz) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT floor(extract(epoch FROM at) * 1000)::bigint
$$;

-- Puts periods of different lengths in order, which their text does not.
CREATE OR REPLACE FUNCTION billonce.period_start(period text) RETURNS date LANGUAGE sql STABLE AS $$
  SELECT to_date(period, CASE WHEN period LIKE '%W%' THEN 'IYYY-"W"IW' ELSE 'YYYY-MM-DD' END)
$$;
