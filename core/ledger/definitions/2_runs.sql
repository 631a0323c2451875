-- Changes whenever this data may have been swapped for an older copy: a restart, a failover, or a
-- restore into a running server.
CREATE OR REPLACE FUNCTION billonce.database_epoch() RETURNS text LANGUAGE sql STABLE AS $$
  SELECT extract(epoch FROM pg_postmaster_start_time()) || '/'
    || pg_relation_filepath(to_regclass('billonce.bills'))
$$;
