-- The names that a user has given to a journal's accounts. One with no row has its default.
CREATE TABLE billonce.journal_accounts (
  format text NOT NULL,
  role text NOT NULL,
  name text NOT NULL,
  PRIMARY KEY (format, role)
);
