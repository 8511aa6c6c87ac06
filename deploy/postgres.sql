-- Pitbook's database and its two roles. Run it once, as a superuser:
--   psql -v database=pitbook -v owner_password=… -v password=… -f postgres.sql
-- The owner migrates and restores. The service's own role can neither alter a table nor lift a guard.
\set ON_ERROR_STOP on
\set owner :database '_owner'

CREATE ROLE :"owner" LOGIN PASSWORD :'owner_password';
CREATE ROLE :"database" LOGIN PASSWORD :'password';
CREATE DATABASE :"database" OWNER :"owner" ENCODING 'UTF8' TEMPLATE template0;
REVOKE ALL ON DATABASE :"database" FROM PUBLIC;
GRANT CONNECT ON DATABASE :"database" TO :"database";
-- The server would log a failed statement or row whole, with any search or name in it.
ALTER DATABASE :"database" SET log_min_error_statement = panic;
ALTER DATABASE :"database" SET log_error_verbosity = terse;

\connect :database
REVOKE CREATE ON SCHEMA public FROM PUBLIC;
GRANT CREATE ON SCHEMA public TO :"owner";
-- Locking a row takes UPDATE, so it is the guards that keep records from changing.
ALTER DEFAULT PRIVILEGES FOR ROLE :"owner" GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO :"database";
ALTER DEFAULT PRIVILEGES FOR ROLE :"owner" GRANT USAGE, SELECT ON SEQUENCES TO :"database";
