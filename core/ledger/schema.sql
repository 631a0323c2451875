-- The tables, types and indexes that the migrations build. For reading only: to bring it up to date,
-- run `npx vitest run test/core/ledger/schema-files.test.ts --update`.
-- Definitions: revision 4, digest c9c54e357820d59c7b8e5d006db78d976c52478e2b9a003f9ea373e5fd72244c

CREATE SCHEMA billonce;

CREATE DOMAIN billonce.status AS text
	CONSTRAINT status_check CHECK ((VALUE = ANY (ARRAY['held'::text, 'pending'::text, 'unknown'::text, 'processing'::text, 'retrying'::text, 'needs_customer'::text, 'paid'::text, 'failed'::text, 'cancelled'::text, 'skipped'::text, 'refunded'::text, 'disputed'::text])));

CREATE TABLE billonce.bills (
    key text NOT NULL COLLATE pg_catalog."C",
    run_id integer NOT NULL,
    seq bigint NOT NULL,
    version integer DEFAULT 0 NOT NULL,
    customer text NOT NULL COLLATE pg_catalog."C",
    set_aside boolean DEFAULT false NOT NULL,
    plan_id text NOT NULL,
    amount_minor bigint NOT NULL,
    currency text NOT NULL,
    details jsonb NOT NULL,
    status billonce.status NOT NULL,
    reason jsonb,
    due_at timestamp with time zone,
    closing jsonb,
    create_number integer DEFAULT 1 NOT NULL,
    payment_intent text COLLATE pg_catalog."C",
    intent_created_at timestamp with time zone,
    canceled_intents text[] DEFAULT '{}'::text[] NOT NULL,
    charge text,
    attempt integer DEFAULT 1 NOT NULL,
    payment_method text,
    declined jsonb,
    barred_methods text[] DEFAULT '{}'::text[] NOT NULL,
    faults integer DEFAULT 0 NOT NULL,
    paid_at timestamp with time zone,
    refunded_minor bigint DEFAULT 0 NOT NULL,
    shown_payments text[],
    charged_at timestamp with time zone,
    CONSTRAINT bills_amount_minor_check CHECK ((amount_minor >= 0)),
    CONSTRAINT closed_bills_have_no_live_intent CHECK ((((status)::text <> ALL (ARRAY['failed'::text, 'cancelled'::text, 'skipped'::text])) OR (payment_intent IS NULL))),
    CONSTRAINT money_moves_only_on_a_stored_intent CHECK ((((status)::text <> ALL (ARRAY['unknown'::text, 'processing'::text, 'paid'::text, 'refunded'::text, 'disputed'::text])) OR (payment_intent IS NOT NULL))),
    CONSTRAINT open_bills_are_never_forgotten CHECK (((due_at IS NOT NULL) = ((status)::text = ANY (ARRAY['held'::text, 'pending'::text, 'unknown'::text, 'processing'::text, 'retrying'::text, 'needs_customer'::text])))),
    CONSTRAINT refunds_fit_the_payment CHECK (((refunded_minor >= 0) AND (refunded_minor <= amount_minor))),
    CONSTRAINT set_aside_rows_are_never_charged CHECK (((NOT set_aside) OR (((status)::text = ANY (ARRAY['held'::text, 'failed'::text, 'cancelled'::text, 'skipped'::text])) AND (payment_intent IS NULL))))
)
WITH (fillfactor='80');

CREATE TABLE billonce.plans (
    id text NOT NULL,
    series text NOT NULL,
    period text NOT NULL,
    source text NOT NULL,
    digest text NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    created_by text NOT NULL,
    matched_by text DEFAULT 'id'::text NOT NULL,
    remarks jsonb DEFAULT '{"notes": [], "ignored": {}, "overrides": []}'::jsonb NOT NULL,
    rules jsonb DEFAULT '{}'::jsonb NOT NULL,
    makers text[] DEFAULT '{}'::text[] NOT NULL,
    rejected_by text,
    rejected_at timestamp with time zone,
    rejection_reason text,
    pruned_at timestamp with time zone
);

CREATE TABLE billonce.runs (
    id integer NOT NULL,
    series text NOT NULL,
    period text NOT NULL,
    state text NOT NULL,
    reason text,
    needs_approval boolean DEFAULT false NOT NULL,
    batched boolean NOT NULL,
    watch_declines boolean NOT NULL,
    retry_gaps_ms bigint[] NOT NULL,
    collect_until timestamp with time zone NOT NULL,
    verified_in text,
    revision bigint DEFAULT 0 NOT NULL,
    driver text,
    idle boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    paused_by text,
    CONSTRAINT a_pause_has_an_owner CHECK (((state = 'paused'::text) = (paused_by IS NOT NULL))),
    CONSTRAINT runs_paused_by_check CHECK ((paused_by = ANY (ARRAY['operator'::text, 'signal'::text, 'billonce'::text]))),
    CONSTRAINT runs_period_check CHECK ((period ~ '^2\d{3}-((0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01]))?|W(0[1-9]|[1-4]\d|5[0-3]))$'::text)),
    CONSTRAINT runs_series_check CHECK ((series ~ '^[a-z0-9][a-z0-9_-]*$'::text)),
    CONSTRAINT runs_state_check CHECK ((state = ANY (ARRAY['active'::text, 'paused'::text, 'halted'::text, 'cancelled'::text, 'revoked'::text])))
);

CREATE TABLE billonce.differences (
    reconciliation_id integer NOT NULL,
    kind text NOT NULL,
    recorded boolean NOT NULL,
    customer text NOT NULL,
    amount_minor bigint NOT NULL,
    currency text NOT NULL,
    payment_intent text,
    detail text NOT NULL
);

ALTER TABLE ONLY billonce.differences REPLICA IDENTITY FULL;

CREATE TABLE billonce.refunds (
    key text NOT NULL COLLATE pg_catalog."C",
    run_id integer NOT NULL,
    bill_key text NOT NULL COLLATE pg_catalog."C",
    part integer NOT NULL,
    version integer DEFAULT 0 NOT NULL,
    payment_intent text NOT NULL COLLATE pg_catalog."C",
    amount_minor bigint NOT NULL,
    currency text NOT NULL,
    reason text,
    requested_by text NOT NULL,
    requested_at timestamp with time zone DEFAULT now() NOT NULL,
    approved boolean DEFAULT true NOT NULL,
    status text DEFAULT 'waiting'::text NOT NULL,
    detail text,
    stripe_refund text,
    due_at timestamp with time zone,
    looks integer DEFAULT 0 NOT NULL,
    send_number integer DEFAULT 1 NOT NULL,
    earlier_failures integer DEFAULT 0 NOT NULL,
    doubt_until timestamp with time zone,
    in_addition_to text[] DEFAULT '{}'::text[] NOT NULL,
    invoice text,
    undo boolean DEFAULT false NOT NULL,
    CONSTRAINT only_stripe_says_refunded CHECK (((status <> ALL (ARRAY['pending'::text, 'succeeded'::text])) OR (stripe_refund IS NOT NULL))),
    CONSTRAINT open_refunds_are_never_forgotten CHECK (((due_at IS NOT NULL) = (status = ANY (ARRAY['waiting'::text, 'unknown'::text, 'pending'::text])))),
    CONSTRAINT refunds_amount_minor_check CHECK ((amount_minor > 0)),
    CONSTRAINT refunds_part_check CHECK ((part >= 0)),
    CONSTRAINT refunds_status_check CHECK ((status = ANY (ARRAY['waiting'::text, 'unknown'::text, 'pending'::text, 'succeeded'::text, 'failed'::text, 'dropped'::text, 'stopped'::text, 'held'::text])))
)
WITH (fillfactor='80');

CREATE TABLE billonce.accepted_payments (
    run_id integer NOT NULL,
    payment text NOT NULL COLLATE pg_catalog."C",
    actor text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE billonce.account (
    only_row boolean DEFAULT true NOT NULL,
    stripe_account text NOT NULL,
    livemode boolean NOT NULL,
    CONSTRAINT account_only_row_check CHECK (only_row)
);

CREATE TABLE billonce.messages (
    id uuid NOT NULL,
    customer text NOT NULL COLLATE pg_catalog."C",
    series text NOT NULL,
    period text NOT NULL,
    kind text NOT NULL,
    status text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    address text,
    has_link boolean NOT NULL,
    detail text,
    CONSTRAINT messages_status_check CHECK ((status = ANY (ARRAY['unknown'::text, 'sent'::text, 'deferred'::text, 'refused'::text, 'no_address'::text])))
);

CREATE TABLE billonce.plan_customers (
    plan_id text NOT NULL,
    customer text NOT NULL COLLATE pg_catalog."C",
    label text NOT NULL COLLATE pg_catalog."C",
    alias text COLLATE pg_catalog."C",
    absence text,
    payment_method text,
    no_method_reason jsonb,
    rows jsonb NOT NULL,
    stripe_debts jsonb,
    card_expiry text
);

CREATE TABLE billonce.run_events (
    id bigint NOT NULL,
    run_id integer NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    action text NOT NULL,
    actor text NOT NULL,
    reason text,
    plan_id text
);

CREATE TABLE billonce.aliases (
    alias text NOT NULL COLLATE pg_catalog."C",
    customer text NOT NULL COLLATE pg_catalog."C"
);

CREATE TABLE billonce.approval_notices (
    subject text NOT NULL COLLATE pg_catalog."C",
    email text NOT NULL COLLATE pg_catalog."C",
    status text DEFAULT 'waiting'::text NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT approval_notices_status_check CHECK ((status = ANY (ARRAY['waiting'::text, 'unknown'::text, 'sent'::text, 'refused'::text, 'dropped'::text])))
);

CREATE TABLE billonce.approval_requests (
    id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    series text NOT NULL,
    period text,
    preview jsonb NOT NULL,
    reason text,
    made_by text NOT NULL,
    made_at timestamp with time zone DEFAULT now() NOT NULL,
    status text DEFAULT 'waiting'::text NOT NULL,
    decided_by text,
    decided_at timestamp with time zone,
    decision_reason text,
    CONSTRAINT a_decision_is_signed CHECK (((status = 'waiting'::text) = (decided_by IS NULL))),
    CONSTRAINT approval_requests_kind_check CHECK ((kind = ANY (ARRAY['release'::text, 'refund'::text, 'ceiling'::text]))),
    CONSTRAINT approval_requests_status_check CHECK ((status = ANY (ARRAY['waiting'::text, 'approved'::text, 'rejected'::text, 'stale'::text])))
);

CREATE TABLE billonce.users (
    email text NOT NULL COLLATE pg_catalog."C",
    name text,
    role text NOT NULL,
    identity text[],
    added_at timestamp with time zone DEFAULT now() NOT NULL,
    removed_at timestamp with time zone,
    CONSTRAINT users_role_check CHECK ((role = ANY (ARRAY['viewer'::text, 'operator'::text, 'approver'::text, 'admin'::text])))
);

CREATE TABLE billonce.attempts (
    bill_key text NOT NULL COLLATE pg_catalog."C",
    number integer NOT NULL,
    claimed_at timestamp with time zone DEFAULT now() NOT NULL,
    committed_at timestamp with time zone,
    prior_status billonce.status,
    payment_intent text,
    payment_method text,
    closed_at timestamp with time zone,
    outcome text,
    reason text,
    charge text,
    request_id text,
    fell_due_at timestamp with time zone
)
WITH (fillfactor='60');

CREATE TABLE billonce.audit_events (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    subject text,
    series text,
    period text,
    detail text
);

ALTER TABLE billonce.audit_events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME billonce.audit_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE billonce.awaited_payments (
    starts_at timestamp with time zone NOT NULL,
    currency text NOT NULL,
    payments bigint NOT NULL,
    amount_minor bigint NOT NULL
);

CREATE TABLE billonce.balance_checks (
    currency text NOT NULL,
    checked_at timestamp with time zone NOT NULL,
    difference_minor bigint NOT NULL
);

CREATE TABLE billonce.balance_copy (
    only_row boolean DEFAULT true NOT NULL,
    queued_at timestamp with time zone,
    copied_at timestamp with time zone,
    is_complete boolean DEFAULT false NOT NULL,
    CONSTRAINT balance_copy_only_row_check CHECK (only_row)
);

CREATE TABLE billonce.balance_reads (
    id bigint NOT NULL,
    since timestamp with time zone,
    until timestamp with time zone,
    payout text COLLATE pg_catalog."C",
    unread jsonb
);

ALTER TABLE billonce.balance_reads ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME billonce.balance_reads_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE billonce.balance_sums (
    starts_at timestamp with time zone NOT NULL,
    balance_type text NOT NULL,
    category text NOT NULL,
    currency text NOT NULL,
    billed_currency text NOT NULL,
    has_bill boolean NOT NULL,
    transactions bigint NOT NULL,
    amount_minor bigint NOT NULL,
    fee_minor bigint NOT NULL,
    tax_minor bigint NOT NULL,
    billed_minor bigint NOT NULL
);

CREATE TABLE billonce.balance_transactions (
    id text NOT NULL COLLATE pg_catalog."C",
    created_at timestamp with time zone NOT NULL,
    available_at timestamp with time zone NOT NULL,
    balance_type text NOT NULL,
    category text NOT NULL,
    currency text NOT NULL,
    amount_minor bigint NOT NULL,
    fee_minor bigint NOT NULL,
    tax_minor bigint NOT NULL,
    billed_minor bigint NOT NULL,
    billed_currency text NOT NULL,
    exchange_rate double precision,
    description text,
    source text COLLATE pg_catalog."C",
    payment_intent text COLLATE pg_catalog."C",
    bill_key text COLLATE pg_catalog."C",
    payout text COLLATE pg_catalog."C"
);

CREATE TABLE billonce.bill_events (
    bill_key text NOT NULL COLLATE pg_catalog."C",
    at timestamp with time zone DEFAULT now() NOT NULL,
    action text NOT NULL,
    actor text NOT NULL,
    reason text
);

ALTER TABLE ONLY billonce.bill_events REPLICA IDENTITY FULL;

CREATE TABLE billonce.bill_history (
    bill_key text NOT NULL COLLATE pg_catalog."C",
    version integer NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    from_status billonce.status NOT NULL,
    to_status billonce.status NOT NULL,
    reason jsonb
);

ALTER TABLE billonce.bills ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME billonce.bills_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE billonce.blocked_methods (
    customer text NOT NULL COLLATE pg_catalog."C",
    payment_method text NOT NULL,
    fingerprint text NOT NULL,
    code text NOT NULL,
    blocked_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE billonce.credentials (
    id text NOT NULL,
    hash bytea NOT NULL,
    kind text NOT NULL,
    email text NOT NULL COLLATE pg_catalog."C",
    label text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    CONSTRAINT credentials_kind_check CHECK ((kind = ANY (ARRAY['token'::text, 'link'::text, 'session'::text]))),
    CONSTRAINT only_a_token_lasts CHECK (((kind = 'token'::text) OR (expires_at IS NOT NULL)))
);

CREATE TABLE billonce.customer_words (
    word text NOT NULL COLLATE pg_catalog."C",
    customer text NOT NULL COLLATE pg_catalog."C"
);

CREATE TABLE billonce.customers (
    id text NOT NULL COLLATE pg_catalog."C",
    name text,
    email text,
    words text[] NOT NULL COLLATE pg_catalog."C"
);

CREATE TABLE billonce.plan_bills (
    plan_id text NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    customer text NOT NULL COLLATE pg_catalog."C",
    label text NOT NULL COLLATE pg_catalog."C",
    set_aside boolean NOT NULL,
    lines integer[] NOT NULL,
    amount_minor bigint NOT NULL,
    currency text NOT NULL,
    details jsonb,
    payment_method text,
    status billonce.status NOT NULL,
    reason jsonb,
    cause text,
    alias text COLLATE pg_catalog."C",
    action text,
    version integer,
    effect text,
    status_shown billonce.status,
    before jsonb,
    refund jsonb,
    basis uuid,
    CONSTRAINT plan_bills_action_check CHECK ((action = ANY (ARRAY['insert'::text, 'amend'::text, 'delete'::text, 'refund'::text])))
);

CREATE TABLE billonce.definitions (
    only_row boolean DEFAULT true NOT NULL,
    revision integer NOT NULL,
    digest text NOT NULL,
    CONSTRAINT definitions_only_row_check CHECK (only_row)
);

CREATE UNLOGGED TABLE billonce.draft_customers (
    plan_id text NOT NULL COLLATE pg_catalog."C",
    alias text NOT NULL COLLATE pg_catalog."C",
    customer text NOT NULL COLLATE pg_catalog."C",
    payment_method text,
    absence text,
    fingerprint text,
    no_method_reason jsonb,
    credit jsonb,
    card_expiry text,
    name text,
    email text,
    words text[] COLLATE pg_catalog."C",
    CONSTRAINT draft_customers_absence_check CHECK ((absence = ANY (ARRAY['deleted'::text, 'no_match'::text])))
);

CREATE UNLOGGED TABLE billonce.draft_debts (
    plan_id text NOT NULL COLLATE pg_catalog."C",
    customer text NOT NULL COLLATE pg_catalog."C",
    debt jsonb NOT NULL
);

CREATE UNLOGGED TABLE billonce.draft_rows (
    amount_minor bigint NOT NULL,
    line integer NOT NULL,
    plan_id text NOT NULL COLLATE pg_catalog."C",
    label text NOT NULL COLLATE pg_catalog."C",
    folded text NOT NULL COLLATE pg_catalog."C",
    currency text NOT NULL COLLATE pg_catalog."C",
    reference text COLLATE pg_catalog."C",
    details jsonb NOT NULL,
    hash text NOT NULL COLLATE pg_catalog."C",
    is_settled boolean NOT NULL
);

CREATE UNLOGGED TABLE billonce.drafts (
    plan_id text NOT NULL COLLATE pg_catalog."C",
    alive_at timestamp with time zone DEFAULT now() NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE billonce.event_consumers (
    name text NOT NULL,
    unread int8range[] NOT NULL
);

CREATE TABLE billonce.event_cursor (
    only_row boolean DEFAULT true NOT NULL,
    caught_up_at timestamp with time zone NOT NULL,
    event_id text,
    event_created_at timestamp with time zone,
    looked_behind boolean DEFAULT true NOT NULL,
    unread jsonb DEFAULT '[]'::jsonb NOT NULL,
    CONSTRAINT an_event_has_a_time CHECK (((event_id IS NULL) = (event_created_at IS NULL))),
    CONSTRAINT event_cursor_only_row_check CHECK (only_row)
);

CREATE TABLE billonce.event_log (
    seq bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    id uuid NOT NULL,
    amount_minor bigint,
    refunded_minor bigint,
    version integer,
    bill_key text COLLATE pg_catalog."C",
    currency text,
    status billonce.status,
    previous_status billonce.status,
    reason jsonb,
    payment_intent text,
    needs text,
    declined jsonb,
    type text NOT NULL,
    data jsonb
);

ALTER TABLE billonce.event_log ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME billonce.event_log_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE billonce.invoices (
    hash text NOT NULL COLLATE pg_catalog."C",
    customer text NOT NULL COLLATE pg_catalog."C",
    recurrence integer NOT NULL,
    reference text,
    currency text NOT NULL,
    amount_minor bigint,
    bill_keys text[] NOT NULL COLLATE pg_catalog."C",
    issued_on date
);

CREATE TABLE billonce.journal_accounts (
    format text NOT NULL,
    role text NOT NULL,
    name text NOT NULL
);

CREATE TABLE billonce.mail_queue (
    customer text NOT NULL COLLATE pg_catalog."C",
    plan_id text DEFAULT ''::text NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    token uuid DEFAULT gen_random_uuid() NOT NULL,
    delays integer DEFAULT 0 NOT NULL,
    problem text
);

CREATE TABLE billonce.message_bills (
    message_id uuid NOT NULL,
    bill_key text NOT NULL COLLATE pg_catalog."C",
    need text NOT NULL,
    payment_method text,
    news text[] NOT NULL
);

CREATE TABLE billonce.message_counts (
    series text NOT NULL,
    period text NOT NULL,
    messages integer NOT NULL
);

CREATE TABLE billonce.method_checks (
    plan_id text NOT NULL,
    looked_up_at timestamp with time zone NOT NULL,
    started_at timestamp with time zone,
    finished_at timestamp with time zone,
    run_changed_at timestamp with time zone
);

CREATE TABLE billonce.migrations (
    id integer NOT NULL,
    name character varying(255) NOT NULL,
    run_on timestamp without time zone NOT NULL
);

CREATE SEQUENCE billonce.migrations_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE billonce.migrations_id_seq OWNED BY billonce.migrations.id;

CREATE TABLE billonce.moves (
    from_status billonce.status NOT NULL,
    to_status billonce.status NOT NULL
);

CREATE TABLE billonce.notices (
    id bigint NOT NULL,
    bill_key text NOT NULL COLLATE pg_catalog."C",
    event_id text NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL COLLATE pg_catalog."C",
    claim text
);

ALTER TABLE billonce.notices ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME billonce.notices_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE billonce.overpayments (
    bill_key text NOT NULL COLLATE pg_catalog."C",
    amount_minor bigint NOT NULL
);

CREATE TABLE billonce.unmatched_payments (
    id text NOT NULL COLLATE pg_catalog."C",
    customer text NOT NULL COLLATE pg_catalog."C",
    bill_key text COLLATE pg_catalog."C",
    created_at timestamp with time zone NOT NULL,
    payment jsonb NOT NULL
);

CREATE TABLE billonce.payouts (
    id text NOT NULL COLLATE pg_catalog."C",
    created_at timestamp with time zone NOT NULL,
    arrives_at timestamp with time zone NOT NULL,
    currency text NOT NULL,
    amount_minor bigint NOT NULL,
    automatic boolean NOT NULL,
    status text NOT NULL,
    reconciliation text NOT NULL,
    failure text,
    own_transaction text COLLATE pg_catalog."C",
    contents_minor bigint,
    contents bigint
);

CREATE TABLE billonce.pending_schedule_import (
    upgraded_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE billonce.plan_references (
    plan_id text NOT NULL,
    initial text NOT NULL COLLATE pg_catalog."C",
    hashes text[] NOT NULL COLLATE pg_catalog."C",
    first_lines integer[] NOT NULL
);

CREATE TABLE billonce.plan_summaries (
    plan_id text NOT NULL,
    summary jsonb NOT NULL,
    summarized_at timestamp with time zone NOT NULL,
    superseded_by text
);

CREATE UNLOGGED TABLE billonce.plan_terms (
    plan_id text NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    details jsonb NOT NULL,
    payment_method text
);

CREATE UNLOGGED TABLE billonce.reconciled_bills (
    reconciliation_id integer NOT NULL,
    seq bigint NOT NULL
);

CREATE TABLE billonce.reconciliations (
    id integer NOT NULL,
    run_id integer NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    recorded integer,
    remaining integer
);

ALTER TABLE billonce.reconciliations ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME billonce.reconciliations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE billonce.rule_changes (
    id integer NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    two_people boolean NOT NULL,
    actor text DEFAULT ('database user '::text || (SESSION_USER)::text) NOT NULL,
    reason text
);

ALTER TABLE billonce.rule_changes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME billonce.rule_changes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

ALTER TABLE billonce.run_events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME billonce.run_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

ALTER TABLE billonce.runs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME billonce.runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE billonce.schedule_checks (
    id text NOT NULL,
    schedule jsonb NOT NULL,
    obstacles text[]
);

CREATE TABLE billonce.scheduled_plans (
    series text NOT NULL,
    period text NOT NULL,
    outcome text NOT NULL,
    plan_id text,
    reason text,
    recorded_at timestamp with time zone DEFAULT now() NOT NULL,
    claimed_by text,
    triggered boolean DEFAULT false NOT NULL,
    guards jsonb DEFAULT '{}'::jsonb NOT NULL,
    claimed_at timestamp with time zone DEFAULT now() NOT NULL,
    retried_for interval DEFAULT '00:00:00'::interval NOT NULL,
    triggered_by text,
    CONSTRAINT only_a_plan_is_approved_or_waits CHECK (((plan_id IS NOT NULL) OR (outcome <> ALL (ARRAY['approved'::text, 'waiting'::text])))),
    CONSTRAINT only_a_trigger_lifts_guards CHECK ((triggered OR (guards = '{}'::jsonb))),
    CONSTRAINT scheduled_plans_outcome_check CHECK ((outcome = ANY (ARRAY['planning'::text, 'retrying'::text, 'approved'::text, 'waiting'::text, 'refused'::text, 'skipped'::text])))
);

CREATE TABLE billonce.schedules (
    series text NOT NULL,
    timing jsonb NOT NULL,
    source jsonb NOT NULL,
    options jsonb NOT NULL,
    batched boolean NOT NULL,
    ceiling jsonb,
    paused_by text,
    paused boolean GENERATED ALWAYS AS ((paused_by IS NOT NULL)) STORED NOT NULL,
    imported boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    active_since timestamp with time zone DEFAULT now() NOT NULL,
    stored_in oid DEFAULT ('billonce.schedules'::regclass)::oid NOT NULL,
    allow_empty boolean DEFAULT false NOT NULL,
    made_by text,
    ceiling_approved_by text,
    CONSTRAINT schedules_paused_by_check CHECK ((paused_by = ANY (ARRAY['command'::text, 'temporal'::text]))),
    CONSTRAINT schedules_series_check CHECK ((series ~ '^[a-z0-9][a-z0-9_-]*$'::text))
);

CREATE TABLE billonce.searched (
    list text NOT NULL,
    since timestamp with time zone NOT NULL,
    until timestamp with time zone NOT NULL,
    searched_at timestamp with time zone NOT NULL,
    CONSTRAINT searched_list_check CHECK ((list = ANY (ARRAY['payment_intents'::text, 'charges'::text])))
);

CREATE TABLE billonce.series_layouts (
    series text NOT NULL,
    header json NOT NULL,
    reading json NOT NULL
);

CREATE TABLE billonce.series_settings (
    series text NOT NULL,
    retry_gaps_ms bigint[],
    collection_window_ms bigint,
    large_total_factor double precision,
    large_amount_factor double precision,
    changed_by text NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT series_settings_collection_window_ms_check CHECK ((collection_window_ms > 0)),
    CONSTRAINT series_settings_large_amount_factor_check CHECK ((large_amount_factor > (1)::double precision)),
    CONSTRAINT series_settings_large_total_factor_check CHECK ((large_total_factor > (1)::double precision)),
    CONSTRAINT series_settings_retry_gaps_ms_check CHECK ((0 < ALL (retry_gaps_ms))),
    CONSTRAINT series_settings_series_check CHECK ((series ~ '^[a-z0-9][a-z0-9_-]*$'::text))
);

CREATE TABLE billonce.signing_key (
    only_row boolean DEFAULT true NOT NULL,
    secret text DEFAULT ((gen_random_uuid())::text || (gen_random_uuid())::text) NOT NULL,
    CONSTRAINT signing_key_only_row_check CHECK (only_row)
);

CREATE TABLE billonce.submitted_forms (
    session bytea NOT NULL,
    id text NOT NULL,
    outcome jsonb
);

CREATE TABLE billonce.tallies (
    run_id integer NOT NULL,
    currency text NOT NULL,
    status billonce.status NOT NULL,
    bills bigint NOT NULL,
    amount_minor bigint NOT NULL,
    refunded_minor bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);

ALTER TABLE ONLY billonce.tallies REPLICA IDENTITY FULL;

CREATE TABLE billonce.webhook_deliveries (
    seq bigint NOT NULL,
    due_at timestamp with time zone NOT NULL,
    tries integer DEFAULT 0 NOT NULL,
    about_bill boolean NOT NULL,
    last_error text
);

CREATE TABLE billonce.workers (
    id uuid NOT NULL,
    task_queue text NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    stalls jsonb NOT NULL
);

ALTER TABLE ONLY billonce.migrations ALTER COLUMN id SET DEFAULT nextval('billonce.migrations_id_seq'::regclass);

ALTER TABLE ONLY billonce.accepted_payments
    ADD CONSTRAINT accepted_payments_pkey PRIMARY KEY (run_id, payment);

ALTER TABLE ONLY billonce.account
    ADD CONSTRAINT account_pkey PRIMARY KEY (only_row);

ALTER TABLE ONLY billonce.aliases
    ADD CONSTRAINT aliases_pkey PRIMARY KEY (alias, customer);

ALTER TABLE ONLY billonce.approval_notices
    ADD CONSTRAINT approval_notices_pkey PRIMARY KEY (subject, email);

ALTER TABLE ONLY billonce.approval_requests
    ADD CONSTRAINT approval_requests_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce.audit_events
    ADD CONSTRAINT audit_events_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce.awaited_payments
    ADD CONSTRAINT awaited_payments_pkey PRIMARY KEY (starts_at, currency);

ALTER TABLE ONLY billonce.balance_checks
    ADD CONSTRAINT balance_checks_pkey PRIMARY KEY (currency);

ALTER TABLE ONLY billonce.balance_copy
    ADD CONSTRAINT balance_copy_pkey PRIMARY KEY (only_row);

ALTER TABLE ONLY billonce.balance_reads
    ADD CONSTRAINT balance_reads_payout_key UNIQUE (payout);

ALTER TABLE ONLY billonce.balance_reads
    ADD CONSTRAINT balance_reads_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce.balance_sums
    ADD CONSTRAINT balance_sums_pkey PRIMARY KEY (starts_at, balance_type, category, currency, billed_currency, has_bill);

ALTER TABLE ONLY billonce.balance_transactions
    ADD CONSTRAINT balance_transactions_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce.bill_history
    ADD CONSTRAINT bill_history_pkey PRIMARY KEY (bill_key, version);

ALTER TABLE ONLY billonce.blocked_methods
    ADD CONSTRAINT blocked_methods_pkey PRIMARY KEY (customer, payment_method, fingerprint);

ALTER TABLE ONLY billonce.credentials
    ADD CONSTRAINT credentials_hash_key UNIQUE (hash);

ALTER TABLE ONLY billonce.credentials
    ADD CONSTRAINT credentials_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce.customer_words
    ADD CONSTRAINT customer_words_pkey PRIMARY KEY (word, customer);

ALTER TABLE ONLY billonce.customers
    ADD CONSTRAINT customers_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce.definitions
    ADD CONSTRAINT definitions_pkey PRIMARY KEY (only_row);

ALTER TABLE ONLY billonce.drafts
    ADD CONSTRAINT drafts_pkey PRIMARY KEY (plan_id);

ALTER TABLE ONLY billonce.event_consumers
    ADD CONSTRAINT event_consumers_pkey PRIMARY KEY (name);

ALTER TABLE ONLY billonce.event_cursor
    ADD CONSTRAINT event_cursor_pkey PRIMARY KEY (only_row);

ALTER TABLE ONLY billonce.event_log
    ADD CONSTRAINT event_log_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY billonce.invoices
    ADD CONSTRAINT invoices_pkey PRIMARY KEY (hash, customer, recurrence);

ALTER TABLE ONLY billonce.journal_accounts
    ADD CONSTRAINT journal_accounts_pkey PRIMARY KEY (format, role);

ALTER TABLE ONLY billonce.mail_queue
    ADD CONSTRAINT mail_queue_pkey PRIMARY KEY (customer, plan_id);

ALTER TABLE ONLY billonce.message_bills
    ADD CONSTRAINT message_bills_pkey PRIMARY KEY (message_id, bill_key);

ALTER TABLE ONLY billonce.message_counts
    ADD CONSTRAINT message_counts_pkey PRIMARY KEY (series, period);

ALTER TABLE ONLY billonce.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce.method_checks
    ADD CONSTRAINT method_checks_pkey PRIMARY KEY (plan_id);

ALTER TABLE ONLY billonce.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce.moves
    ADD CONSTRAINT moves_pkey PRIMARY KEY (from_status, to_status);

ALTER TABLE ONLY billonce.notices
    ADD CONSTRAINT notices_bill_key_event_id_key UNIQUE (bill_key, event_id);

ALTER TABLE ONLY billonce.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce.bills
    ADD CONSTRAINT one_bill_per_key PRIMARY KEY (key);

ALTER TABLE ONLY billonce.attempts
    ADD CONSTRAINT one_claim_per_attempt PRIMARY KEY (bill_key, number);

ALTER TABLE ONLY billonce.refunds
    ADD CONSTRAINT one_refund_per_key PRIMARY KEY (key);

ALTER TABLE ONLY billonce.refunds
    ADD CONSTRAINT one_refund_per_part UNIQUE (bill_key, part);

ALTER TABLE ONLY billonce.overpayments
    ADD CONSTRAINT overpayments_pkey PRIMARY KEY (bill_key);

ALTER TABLE ONLY billonce.payouts
    ADD CONSTRAINT payouts_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce.pending_schedule_import
    ADD CONSTRAINT pending_schedule_import_pkey PRIMARY KEY (upgraded_at);

ALTER TABLE ONLY billonce.plan_bills
    ADD CONSTRAINT plan_bills_pkey PRIMARY KEY (plan_id, key);

ALTER TABLE ONLY billonce.plan_customers
    ADD CONSTRAINT plan_customers_pkey PRIMARY KEY (plan_id, customer);

ALTER TABLE ONLY billonce.plan_references
    ADD CONSTRAINT plan_references_pkey PRIMARY KEY (plan_id, initial);

ALTER TABLE ONLY billonce.plan_summaries
    ADD CONSTRAINT plan_summaries_pkey PRIMARY KEY (plan_id);

ALTER TABLE ONLY billonce.plan_terms
    ADD CONSTRAINT plan_terms_pkey PRIMARY KEY (plan_id, key);

ALTER TABLE ONLY billonce.plans
    ADD CONSTRAINT plans_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce.reconciled_bills
    ADD CONSTRAINT reconciled_bills_pkey PRIMARY KEY (reconciliation_id, seq);

ALTER TABLE ONLY billonce.reconciliations
    ADD CONSTRAINT reconciliations_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce.rule_changes
    ADD CONSTRAINT rule_changes_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce.run_events
    ADD CONSTRAINT run_events_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce.runs
    ADD CONSTRAINT runs_series_period_key UNIQUE (series, period);

ALTER TABLE ONLY billonce.schedule_checks
    ADD CONSTRAINT schedule_checks_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce.scheduled_plans
    ADD CONSTRAINT scheduled_plans_pkey PRIMARY KEY (series, period);

ALTER TABLE ONLY billonce.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (series);

ALTER TABLE ONLY billonce.searched
    ADD CONSTRAINT searched_pkey PRIMARY KEY (list);

ALTER TABLE ONLY billonce.series_layouts
    ADD CONSTRAINT series_layouts_pkey PRIMARY KEY (series);

ALTER TABLE ONLY billonce.series_settings
    ADD CONSTRAINT series_settings_pkey PRIMARY KEY (series);

ALTER TABLE ONLY billonce.signing_key
    ADD CONSTRAINT signing_key_pkey PRIMARY KEY (only_row);

ALTER TABLE ONLY billonce.submitted_forms
    ADD CONSTRAINT submitted_forms_pkey PRIMARY KEY (session, id);

ALTER TABLE ONLY billonce.unmatched_payments
    ADD CONSTRAINT unmatched_payments_pkey PRIMARY KEY (id);

ALTER TABLE ONLY billonce.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (email);

ALTER TABLE ONLY billonce.webhook_deliveries
    ADD CONSTRAINT webhook_deliveries_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY billonce.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);

CREATE UNIQUE INDEX a_request_waits_once ON billonce.approval_requests USING btree (kind, md5((preview)::text)) WHERE (status = 'waiting'::text);

CREATE INDEX audit_by_time ON billonce.audit_events USING btree (at);

CREATE INDEX bill_acts_by_time ON billonce.bill_events USING btree (at, actor, action);

CREATE INDEX bill_events_bill_key_idx ON billonce.bill_events USING btree (bill_key);

CREATE INDEX bills_by_charge ON billonce.bills USING btree (charge) WHERE (charge IS NOT NULL);

CREATE INDEX bills_by_due_time ON billonce.bills USING btree (run_id, ((due_at AT TIME ZONE 'UTC'::text))) WHERE (due_at IS NOT NULL);

CREATE INDEX bills_of_customer ON billonce.bills USING btree (customer, run_id) WHERE (NOT set_aside);

CREATE INDEX bills_of_run ON billonce.bills USING btree (run_id, seq);

CREATE INDEX bills_with_a_reason ON billonce.bills USING btree (run_id, seq) WHERE (reason IS NOT NULL);

CREATE INDEX blocked_methods_fingerprint_idx ON billonce.blocked_methods USING btree (fingerprint);

CREATE INDEX carried_bills ON billonce.bills USING btree (run_id) WHERE ((reason ->> 'code'::text) = 'carried'::text);

CREATE INDEX closing_bills ON billonce.bills USING btree (run_id) WHERE (closing IS NOT NULL);

CREATE INDEX credentials_of_user ON billonce.credentials USING btree (email);

CREATE INDEX deliveries_due ON billonce.webhook_deliveries USING btree (about_bill, due_at);

CREATE INDEX differences_reconciliation_id_idx ON billonce.differences USING btree (reconciliation_id);

CREATE INDEX first_tries ON billonce.bill_history USING btree (at) WHERE ((from_status)::text = 'pending'::text);

CREATE INDEX invoices_by_day ON billonce.invoices USING btree (issued_on, customer) WHERE (issued_on IS NOT NULL);

CREATE INDEX invoices_by_digits ON billonce.invoices USING btree ((("right"(regexp_replace((reference COLLATE "C"), '[^1-9]+'::text, ''::text, 'g'::text), 12) || customer))) WHERE (reference IS NOT NULL);

CREATE INDEX mail_due ON billonce.mail_queue USING btree (due_at);

CREATE INDEX messages_of_bill ON billonce.message_bills USING btree (bill_key);

CREATE INDEX messages_of_customer ON billonce.messages USING btree (customer, at);

CREATE INDEX notices_due ON billonce.approval_notices USING btree (due_at) WHERE (status = 'waiting'::text);

CREATE UNIQUE INDEX one_bill_per_intent ON billonce.bills USING btree (payment_intent) WHERE (payment_intent IS NOT NULL);

CREATE INDEX open_bills ON billonce.bills USING btree (run_id, seq) WHERE (due_at IS NOT NULL);

CREATE INDEX open_refunds ON billonce.refunds USING btree (run_id, due_at) WHERE (due_at IS NOT NULL);

CREATE INDEX plan_bills_by_cause ON billonce.plan_bills USING btree (plan_id, cause, COALESCE(lines[1], 0), key) WHERE (cause IS NOT NULL);

CREATE INDEX plan_bills_by_customer ON billonce.plan_bills USING btree (plan_id, customer);

CREATE INDEX plan_customers_by_line ON billonce.plan_customers USING btree (plan_id, ((((rows -> 0) -> 'line'::text))::integer));

CREATE INDEX plans_series_period_created_at_idx ON billonce.plans USING btree (series, period, created_at);

CREATE INDEX refunds_by_stripe_id ON billonce.refunds USING btree (stripe_refund) WHERE (stripe_refund IS NOT NULL);

CREATE INDEX refunds_of_run ON billonce.refunds USING btree (run_id);

CREATE INDEX requests_by_time ON billonce.approval_requests USING btree (made_at, id);

CREATE INDEX run_events_run_id_idx ON billonce.run_events USING btree (run_id);

CREATE INDEX set_aside_rows ON billonce.bills USING btree (customer, run_id) WHERE set_aside;

CREATE INDEX tallies_run_id_idx ON billonce.tallies USING btree (run_id);

CREATE INDEX transactions_by_availability ON billonce.balance_transactions USING btree (available_at);

CREATE INDEX transactions_by_time ON billonce.balance_transactions USING btree (created_at, id);

CREATE INDEX transactions_of_payout ON billonce.balance_transactions USING btree (payout) WHERE (payout IS NOT NULL);

CREATE INDEX unanswered_bills ON billonce.bills USING btree (run_id, seq) WHERE (faults > 0);

CREATE INDEX unmatched_payments_bill_key_idx ON billonce.unmatched_payments USING btree (bill_key) WHERE (bill_key IS NOT NULL);

CREATE INDEX unmatched_payments_customer_idx ON billonce.unmatched_payments USING btree (customer);

CREATE INDEX unsent_messages ON billonce.messages USING btree (at) WHERE (status <> 'sent'::text);

CREATE INDEX waiting_bill_events ON billonce.event_log USING btree (bill_key, seq) WHERE (needs IS NOT NULL);

ALTER TABLE ONLY billonce.accepted_payments
    ADD CONSTRAINT accepted_payments_run_id_fkey FOREIGN KEY (run_id) REFERENCES billonce.runs(id);

ALTER TABLE ONLY billonce.credentials
    ADD CONSTRAINT credentials_email_fkey FOREIGN KEY (email) REFERENCES billonce.users(email);

ALTER TABLE ONLY billonce.differences
    ADD CONSTRAINT differences_reconciliation_id_fkey FOREIGN KEY (reconciliation_id) REFERENCES billonce.reconciliations(id) ON DELETE CASCADE;

ALTER TABLE ONLY billonce.message_bills
    ADD CONSTRAINT message_bills_message_id_fkey FOREIGN KEY (message_id) REFERENCES billonce.messages(id);

ALTER TABLE ONLY billonce.plan_summaries
    ADD CONSTRAINT plan_summaries_plan_id_fkey FOREIGN KEY (plan_id) REFERENCES billonce.plans(id) ON DELETE CASCADE;

ALTER TABLE ONLY billonce.reconciliations
    ADD CONSTRAINT reconciliations_run_id_fkey FOREIGN KEY (run_id) REFERENCES billonce.runs(id);

ALTER TABLE ONLY billonce.run_events
    ADD CONSTRAINT run_events_run_id_fkey FOREIGN KEY (run_id) REFERENCES billonce.runs(id);
