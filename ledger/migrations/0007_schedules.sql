-- Up Migration

-- What a schedule made of each month. A later firing for the same month replaces the row.
CREATE TABLE billonce.scheduled_plans (
  series text NOT NULL,
  period text NOT NULL,
  -- approved: within the ceiling, and started. waiting: planned, for a person to approve.
  -- retrying: not planned yet, and being tried again. refused: not planned, and given up.
  -- skipped: a person had the month in hand already.
  outcome text NOT NULL CHECK (
    outcome IN ('approved', 'waiting', 'retrying', 'refused', 'skipped')
  ),
  plan_id text,
  reason text,
  recorded_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (series, period),
  CONSTRAINT only_a_plan_is_approved_or_waits CHECK (
    plan_id IS NOT NULL OR outcome NOT IN ('approved', 'waiting')
  )
);
