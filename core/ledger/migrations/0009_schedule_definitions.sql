-- Up Migration

-- Temporal's Schedules are only timers, which workers rebuild from these rows.
CREATE TABLE billonce.schedules (
  series text PRIMARY KEY CHECK (series ~ '^[a-z0-9][a-z0-9_-]*$'),
  timing jsonb NOT NULL,
  source jsonb NOT NULL,
  options jsonb NOT NULL,
  batched boolean NOT NULL,
  -- A copy, to refuse early. The one that binds is the vault's.
  ceiling jsonb,
  -- Only a pause that was made in Temporal can be lifted there.
  paused_by text CHECK (paused_by IN ('command', 'temporal')),
  paused boolean NOT NULL GENERATED ALWAYS AS (paused_by IS NOT NULL) STORED,
  imported boolean NOT NULL DEFAULT false,
  created_at timestamptz NOT NULL DEFAULT now(),
  -- A month that fell due before this is billed only by a trigger.
  active_since timestamptz NOT NULL DEFAULT now(),
  -- Differs from the row's tableoid once the row has been restored from a dump.
  stored_in oid NOT NULL DEFAULT 'billonce.schedules'::regclass::oid
);

-- A trigger is a month's row that a command has claimed, with the guards that it lifted.
ALTER TABLE billonce.scheduled_plans
  ADD guards jsonb NOT NULL DEFAULT '{}',
  ADD claimed_at timestamptz NOT NULL DEFAULT now(),
  -- How long workers have been trying again.
  ADD retried_for interval NOT NULL DEFAULT '0',
  ADD CONSTRAINT only_a_trigger_lifts_guards CHECK (triggered OR guards = '{}');
UPDATE billonce.scheduled_plans SET claimed_at = recorded_at;

-- What `schedule create` asks of a worker, and the worker's answer.
CREATE TABLE billonce.schedule_checks (
  id text PRIMARY KEY,
  schedule jsonb NOT NULL,
  obstacles text[]
);

-- Holds a row until the schedules that 0.1.0 kept in Temporal have been imported.
CREATE TABLE billonce.pending_schedule_import (
  upgraded_at timestamptz PRIMARY KEY DEFAULT now()
);
-- A new ledger gets all its migrations in this one transaction, and has nothing to import.
INSERT INTO billonce.pending_schedule_import
SELECT FROM billonce.migrations WHERE name = '0007_notifications' AND run_on <> now()::timestamp;
