-- Up Migration

-- A month, an ISO week or a day.
ALTER TABLE billonce.runs
  DROP CONSTRAINT runs_period_check,
  ADD CONSTRAINT runs_period_check CHECK (
    period ~ '^2\d{3}-((0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01]))?|W(0[1-9]|[1-4]\d|5[0-3]))$'
  );

-- What an operator has set for a series. Null leaves the default.
CREATE TABLE billonce.series_settings (
  series text PRIMARY KEY CHECK (series ~ '^[a-z0-9][a-z0-9_-]*$'),
  retry_gaps_ms bigint[] CHECK (0 < ALL (retry_gaps_ms)),
  collection_window_ms bigint CHECK (collection_window_ms > 0),
  large_total_factor double precision CHECK (large_total_factor > 1),
  large_amount_factor double precision CHECK (large_amount_factor > 1),
  changed_by text NOT NULL,
  changed_at timestamptz NOT NULL DEFAULT now()
);

ALTER TABLE billonce.schedules ADD allow_empty boolean NOT NULL DEFAULT false;
