-- Up Migration

-- What a schedule made of each month. The row is also the claim: of a month's firings, only the one
-- that inserts it goes on.
CREATE TABLE billonce.scheduled_plans (
  series text NOT NULL,
  period text NOT NULL,
  -- planning: claimed. retrying: met a fault that may pass. These two are still under way.
  -- approved: within the ceiling, and started. waiting: planned, for a person to approve.
  -- refused: not planned, and given up. skipped: a person had run the month already.
  outcome text NOT NULL CHECK (
    outcome IN ('planning', 'retrying', 'approved', 'waiting', 'refused', 'skipped')
  ),
  plan_id text,
  reason text,
  recorded_at timestamptz NOT NULL DEFAULT now(),
  -- The workflow that may write this row, and whether a person started it.
  claimed_by text,
  triggered boolean NOT NULL DEFAULT false,
  PRIMARY KEY (series, period),
  CONSTRAINT only_a_plan_is_approved_or_waits CHECK (
    plan_id IS NOT NULL OR outcome NOT IN ('approved', 'waiting')
  )
);
