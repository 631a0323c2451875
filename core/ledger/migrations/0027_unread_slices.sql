-- A long list is read in slices, side by side, so its place is the slices that are still unread.
ALTER TABLE billonce.event_cursor ADD COLUMN unread jsonb NOT NULL DEFAULT '[]';

-- Null until a page has been stored. A read that was under way starts again, which does no harm.
ALTER TABLE billonce.balance_reads DROP COLUMN starting_after, ADD COLUMN unread jsonb;
