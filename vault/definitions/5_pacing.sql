-- One schedule of send times for all replicas, kept by the database's clock.
SET LOCAL search_path = billonce_vault;

CREATE OR REPLACE FUNCTION clock_ms() RETURNS float8 LANGUAGE sql AS $$
  SELECT date_part('epoch', clock_timestamp()) * 1000
$$;

-- The share of its full rate at which an endpoint runs. It regains a tenth each second.
CREATE OR REPLACE FUNCTION speed(lane pace) RETURNS float8 LANGUAGE sql AS $$
  SELECT least(1, lane.slowed_to + greatest(0, clock_ms() - lane.slowed_at_ms) / 10000)
$$;

-- Books `slots` evenly spaced sends, and says how long until the first.
CREATE OR REPLACE FUNCTION book_slots(booked text, slots integer, rate float8, overall_rate float8,
                           OUT wait_ms float8, OUT spacing_ms float8)
LANGUAGE plpgsql SET search_path = billonce_vault AS $$
DECLARE
  -- A booking may start this far in the past, so that the time it takes to make costs no throughput.
  catch_up_ms constant float8 := 100;
  -- Endpoints need not interleave exactly, so the overall schedule may run this far ahead.
  overall_lead_ms constant float8 := 250;
  overall pace;
  lane pace;
  start_ms float8;
BEGIN
  -- Every booking locks this row first, so bookings cannot deadlock.
  INSERT INTO pace (endpoint) VALUES ('*')
  ON CONFLICT (endpoint) DO UPDATE SET slowed_to = 1 RETURNING * INTO overall;
  INSERT INTO pace (endpoint) VALUES (booked) ON CONFLICT DO NOTHING;
  SELECT * INTO lane FROM pace WHERE endpoint = booked;

  spacing_ms := 1000 / (rate * speed(lane));
  start_ms := greatest(lane.next_slot_ms, clock_ms() - catch_up_ms, overall.next_slot_ms - overall_lead_ms);
  UPDATE pace SET next_slot_ms = start_ms + slots * spacing_ms WHERE endpoint = booked;
  UPDATE pace SET next_slot_ms = greatest(next_slot_ms, clock_ms()) + slots * 1000 / overall_rate
  WHERE endpoint = '*';
  wait_ms := start_ms - clock_ms();
END $$;

-- A burst of 429s counts once: an endpoint slows at most four times a second.
CREATE OR REPLACE FUNCTION slow_down(limited text) RETURNS void
LANGUAGE sql SET search_path = billonce_vault AS $$
  UPDATE pace SET slowed_to = greatest(0.05, speed(pace) * 0.85), slowed_at_ms = clock_ms()
  WHERE endpoint = limited AND slowed_at_ms < clock_ms() - 250
$$;
