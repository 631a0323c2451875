-- Up Migration

-- Who may lift a pause depends on who made it.
ALTER TABLE billonce.runs ADD paused_by text CHECK (paused_by IN ('operator', 'signal', 'billonce'));
UPDATE billonce.runs SET paused_by = coalesce((
  SELECT CASE actor WHEN 'a Temporal signal' THEN 'signal' WHEN 'billonce' THEN 'billonce' END
  FROM billonce.run_events WHERE run_id = runs.id AND action = 'paused' ORDER BY id DESC LIMIT 1
), 'operator') WHERE state = 'paused';
ALTER TABLE billonce.runs
  ADD CONSTRAINT a_pause_has_an_owner CHECK ((state = 'paused') = (paused_by IS NOT NULL));

-- The time from then until the attempt was committed is what an outage cost.
ALTER TABLE billonce.attempts ADD fell_due_at timestamptz;

-- Workers sign the outcomes that they pass through Temporal with this.
CREATE TABLE billonce.signing_key (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  secret text NOT NULL DEFAULT gen_random_uuid()::text || gen_random_uuid()::text
);
INSERT INTO billonce.signing_key DEFAULT VALUES;

-- Each running worker's latest heartbeat.
CREATE TABLE billonce.workers (
  id uuid PRIMARY KEY,
  task_queue text NOT NULL,
  seen_at timestamptz NOT NULL,
  -- What keeps it from working: a list of {cause, remedy, workflowId?}.
  stalls jsonb NOT NULL
);

-- With no replica identity, a table in a publication refuses every update and delete.
ALTER TABLE billonce.tallies REPLICA IDENTITY FULL;
ALTER TABLE billonce.differences REPLICA IDENTITY FULL;
ALTER TABLE billonce.bill_events REPLICA IDENTITY FULL;
