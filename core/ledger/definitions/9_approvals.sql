CREATE OR REPLACE FUNCTION billonce.needs_two_people() RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT coalesce((SELECT two_people FROM billonce.rule_changes ORDER BY id DESC LIMIT 1), false)
$$;

CREATE OR REPLACE VIEW billonce.approvers AS
SELECT email FROM billonce.users WHERE removed_at IS NULL AND role IN ('approver', 'admin');

-- Why the two-person rule keeps this actor from approving what these users made, if it does.
CREATE OR REPLACE FUNCTION billonce.second_person_problem(makers text[], approver text) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT CASE
    WHEN NOT billonce.needs_two_people() THEN NULL
    WHEN makers = '{}' THEN 'unknown_maker'
    WHEN approver = ANY (makers) THEN 'maker'
    WHEN NOT EXISTS (SELECT FROM billonce.approvers WHERE email = approver COLLATE "C") THEN 'not_an_approver'
  END
$$;

-- Why this actor may not approve the plan, if so. A schedule's second person is its ceiling's approver.
CREATE OR REPLACE FUNCTION billonce.approval_problem(plan billonce.plans, approver text) RETURNS text
LANGUAGE sql STABLE AS $$
  SELECT CASE
    WHEN plan.rejected_by IS NOT NULL THEN 'rejected'
    WHEN approver <> 'the schedule' THEN billonce.second_person_problem(plan.makers, approver)
    WHEN EXISTS (
      SELECT FROM billonce.plans WHERE rejected_by IS NOT NULL
        AND (series, period, digest) = (plan.series, plan.period, plan.digest)) THEN 'rows_rejected'
    -- A trigger chooses the period, and could spend the ceiling once for each.
    WHEN EXISTS (
      SELECT FROM billonce.scheduled_plans
      WHERE (series, period) = (plan.series, plan.period) AND triggered AND (billonce.needs_two_people()
        OR triggered_by IS NOT NULL AND triggered_by COLLATE "C" NOT IN (SELECT email FROM billonce.approvers))
    ) THEN 'triggered'
    WHEN billonce.needs_two_people() AND NOT EXISTS (
      SELECT FROM billonce.schedules
      WHERE series = plan.series AND ceiling_approved_by <> made_by) THEN 'unapproved_ceiling'
  END
$$;

CREATE OR REPLACE FUNCTION billonce.check_plan_approval() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  problem text := (SELECT billonce.approval_problem(plans, NEW.actor) FROM billonce.plans WHERE id = NEW.plan_id);
BEGIN
  IF problem IS NOT NULL THEN
    RAISE check_violation USING MESSAGE = format('%s may not approve %s: %s', NEW.actor, NEW.plan_id, problem);
  END IF;
  RETURN NEW;
END $$;

DROP TRIGGER IF EXISTS check_plan_approval ON billonce.run_events;
CREATE TRIGGER check_plan_approval BEFORE INSERT ON billonce.run_events
  FOR EACH ROW WHEN (NEW.action = 'approved') EXECUTE FUNCTION billonce.check_plan_approval();

CREATE OR REPLACE FUNCTION billonce.check_decision() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  problem text := CASE
    WHEN OLD.status <> 'waiting' THEN 'decided'
    WHEN (NEW.kind, NEW.preview, NEW.made_by) <> (OLD.kind, OLD.preview, OLD.made_by) THEN 'altered'
    WHEN NEW.status = 'approved' THEN billonce.second_person_problem(ARRAY[OLD.made_by], NEW.decided_by)
  END;
BEGIN
  IF problem IS NOT NULL THEN
    RAISE check_violation USING MESSAGE = format('%s may not decide %s: %s', NEW.decided_by, OLD.id, problem);
  END IF;
  RETURN NEW;
END $$;

DROP TRIGGER IF EXISTS check_decision ON billonce.approval_requests;
CREATE TRIGGER check_decision BEFORE UPDATE ON billonce.approval_requests
  FOR EACH ROW EXECUTE FUNCTION billonce.check_decision();

-- The time in a page's cursor, which is in microseconds. With none, a list starts from its newest.
CREATE OR REPLACE FUNCTION billonce.time_of(micros bigint) RETURNS timestamptz LANGUAGE sql STABLE AS $$
  SELECT coalesce(timestamptz 'epoch' + micros * interval '1 microsecond', 'infinity')
$$;
