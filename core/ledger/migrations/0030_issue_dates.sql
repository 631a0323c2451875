-- Finds a customer's invoices of one day, which a new reference may stand for. No release has stored
-- an issue date yet, so there is none to fill in.
ALTER TABLE billonce.invoices ADD COLUMN issued_on date;
CREATE INDEX invoices_by_day ON billonce.invoices (issued_on, customer) WHERE issued_on IS NOT NULL;
