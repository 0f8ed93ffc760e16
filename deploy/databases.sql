-- Run once, when PostgreSQL first starts. Label Studio gets an account of its own, so that it
-- cannot read trusted answers or pay.
\getenv cqaal_password CQAAL_DATABASE_PASSWORD
\getenv label_studio_password LABEL_STUDIO_DATABASE_PASSWORD

CREATE ROLE cqaal LOGIN PASSWORD :'cqaal_password';
CREATE ROLE label_studio LOGIN PASSWORD :'label_studio_password';
CREATE DATABASE cqaal OWNER cqaal;
CREATE DATABASE label_studio OWNER label_studio;
REVOKE ALL ON DATABASE cqaal, label_studio FROM PUBLIC;

-- PostgreSQL's log would otherwise quote the statement and the row that failed.
ALTER SYSTEM SET log_min_error_statement = 'panic';
ALTER SYSTEM SET log_error_verbosity = 'terse';
