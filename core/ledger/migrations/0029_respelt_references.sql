-- Finds a customer's invoices that a new reference may respell, however old they are. Every spelling
-- of a reference has the same digits, zeros apart.
CREATE INDEX invoices_by_digits ON billonce.invoices
  ((right(regexp_replace(reference COLLATE "C", '[^1-9]+', '', 'g'), 12) || customer))
  WHERE reference IS NOT NULL;
