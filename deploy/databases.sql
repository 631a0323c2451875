-- Run once by psql, as a superuser. Each part gets an ordinary user that owns only its own data,
-- so a worker can neither read nor change the vault's grants.
\getenv ledger_password LEDGER_PASSWORD
\getenv vault_password VAULT_PASSWORD
\getenv temporal_password TEMPORAL_PASSWORD

CREATE USER billonce PASSWORD :'ledger_password';
CREATE USER billonce_vault PASSWORD :'vault_password';
CREATE USER temporal PASSWORD :'temporal_password';

-- The ledger and the vault share a database, so that one dump holds both at the same instant.
CREATE DATABASE billonce;
CREATE DATABASE temporal OWNER temporal;
CREATE DATABASE temporal_visibility OWNER temporal;
REVOKE ALL ON DATABASE billonce, temporal, temporal_visibility FROM PUBLIC;
GRANT CONNECT ON DATABASE billonce TO billonce, billonce_vault;
ALTER DATABASE billonce SET idle_in_transaction_session_timeout = '10min';

\connect billonce
CREATE SCHEMA billonce AUTHORIZATION billonce;
CREATE SCHEMA billonce_vault AUTHORIZATION billonce_vault;
