-- A user is their address. A removed one keeps their row, so adding them again makes nobody new.
CREATE TABLE billonce.users (
  email text COLLATE "C" PRIMARY KEY,
  name text,
  role text NOT NULL CHECK (role IN ('viewer', 'operator', 'approver', 'admin')),
  -- The OpenID provider's issuer and subject, from the first sign-in through it.
  identity text[],
  added_at timestamptz NOT NULL DEFAULT now(),
  removed_at timestamptz
);

-- Personal tokens, sign-in links and console sessions. Only a hash of each secret is kept.
CREATE TABLE billonce.credentials (
  id text PRIMARY KEY,
  hash bytea NOT NULL UNIQUE,
  kind text NOT NULL CHECK (kind IN ('token', 'link', 'session')),
  email text COLLATE "C" NOT NULL REFERENCES billonce.users,
  label text,
  created_at timestamptz NOT NULL DEFAULT now(),
  expires_at timestamptz,
  CONSTRAINT only_a_token_lasts CHECK (kind = 'token' OR expires_at IS NOT NULL)
);
CREATE INDEX credentials_of_user ON billonce.credentials (email);

-- The forms that a session has submitted, so that a second submission gets the first one's outcome.
CREATE TABLE billonce.submitted_forms (
  -- The hash of the session's token.
  session bytea NOT NULL,
  id text NOT NULL,
  outcome jsonb,
  PRIMARY KEY (session, id)
);

-- The two-person rule is the latest row, so it cannot be changed without a record.
CREATE TABLE billonce.rule_changes (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  at timestamptz NOT NULL DEFAULT now(),
  two_people boolean NOT NULL,
  actor text NOT NULL DEFAULT 'database user ' || session_user,
  reason text
);

-- Releases, refunds and ceilings that need an approver, each with the preview that was shown.
CREATE TABLE billonce.approval_requests (
  id text COLLATE "C" PRIMARY KEY,
  kind text NOT NULL CHECK (kind IN ('release', 'refund', 'ceiling')),
  series text NOT NULL,
  period text,
  preview jsonb NOT NULL,
  reason text,
  made_by text NOT NULL,
  made_at timestamptz NOT NULL DEFAULT now(),
  status text NOT NULL DEFAULT 'waiting' CHECK (status IN ('waiting', 'approved', 'rejected', 'stale')),
  decided_by text,
  decided_at timestamptz,
  decision_reason text,
  CONSTRAINT a_decision_is_signed CHECK ((status = 'waiting') = (decided_by IS NULL))
);
CREATE INDEX requests_by_time ON billonce.approval_requests (made_at, id);
CREATE UNIQUE INDEX a_request_waits_once ON billonce.approval_requests (kind, md5(preview::text))
  WHERE status = 'waiting';

-- Each e-mail that tells an approver of a plan or a request.
CREATE TABLE billonce.approval_notices (
  subject text COLLATE "C" NOT NULL,
  email text COLLATE "C" NOT NULL,
  -- `unknown` is committed before the submission. Only a `waiting` notice is submitted.
  status text NOT NULL DEFAULT 'waiting' CHECK (status IN ('waiting', 'unknown', 'sent', 'refused', 'dropped')),
  due_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (subject, email)
);
CREATE INDEX notices_due ON billonce.approval_notices (due_at) WHERE status = 'waiting';

-- What people did that is not already an event of a run or a bill.
CREATE TABLE billonce.audit_events (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  at timestamptz NOT NULL DEFAULT clock_timestamp(),
  actor text NOT NULL,
  action text NOT NULL,
  subject text,
  series text,
  period text,
  detail text
);
CREATE INDEX audit_by_time ON billonce.audit_events (at);
CREATE INDEX bill_acts_by_time ON billonce.bill_events (at, actor, action);

-- These columns hold users, who showed a token. `created_by` and `actor` may be declared names.
ALTER TABLE billonce.plans
  ADD makers text[] NOT NULL DEFAULT '{}',
  ADD rejected_by text,
  ADD rejected_at timestamptz,
  ADD rejection_reason text;
ALTER TABLE billonce.schedules ADD made_by text, ADD ceiling_approved_by text;
ALTER TABLE billonce.scheduled_plans ADD triggered_by text;
