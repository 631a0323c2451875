-- A bill's reason becomes a code with parameters, or a JSON string for free text.

-- These are defined again afterwards.
DROP VIEW IF EXISTS billonce.plan_effects, billonce.billed_invoices, billonce.events;
DROP FUNCTION IF EXISTS billonce.bill_event, billonce.is_chosen, billonce.is_in_refund_scope;

-- The code for a phrase that earlier releases stored. Each code is worded as that phrase was.
CREATE FUNCTION billonce.coded_reason(reason text, status text) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  phrases constant jsonb := '{
    "an earlier try was declined for good: a new payment method is needed": "declined_earlier",
    "the customer has no default payment method": "no_method",
    "the customer has several payment methods and no default: set one in Stripe": "several_methods",
    "the customer has no default payment method; the Stripe key has no permission to read their others": "methods_unreadable",
    "the collection window ended": "window_ended",
    "its PaymentIntent was cancelled in Stripe": "canceled_in_stripe",
    "its debit failed after a later plan had changed it: run that file again": "changed_during_debit",
    "found in Stripe": "found_in_stripe",
    "paid before it could be corrected": "paid_before_correction",
    "paid before it could be stopped": "paid_before_stop"
  }';
  after_declines constant jsonb := '{
    "": "declined",
    ": the customer must authenticate the payment": "needs_authentication",
    ": a new payment method is needed": "needs_new_method",
    ": no retries are left": "no_retries_left",
    ": such a debit is not retried automatically": "debit_not_retried"
  }';
  window_ended constant text := 'the collection window ended; ';
  stripe_code text;
  rest text;
BEGIN
  -- A skip's reason is the operator's own words.
  IF reason IS NULL OR status = 'skipped' THEN RETURN to_jsonb(reason); END IF;
  stripe_code := substring(reason FROM '^([a-z]+(?:_[a-z]+)*)(?:: |$)');
  rest := substr(reason, length(stripe_code) + 1);
  RETURN CASE
    WHEN phrases ? reason THEN jsonb_build_object('code', phrases -> reason)
    WHEN starts_with(reason, window_ended) THEN jsonb_build_object('code', 'window_ended',
      'last', billonce.coded_reason(substr(reason, length(window_ended) + 1), status))
    WHEN reason IN ('the run was cancelled', 'the run was revoked')
      THEN jsonb_build_object('code', 'run_stopped', 'state', split_part(reason, ' ', 4))
    -- A customer's id can look like a code.
    WHEN stripe_code IS NULL OR starts_with(stripe_code, 'cus_') THEN to_jsonb(reason)
    WHEN status = 'disputed' AND rest = '' THEN jsonb_build_object('code', 'disputed', 'claim', reason)
    WHEN after_declines ? rest
      THEN jsonb_build_object('code', after_declines -> rest, 'declineCode', stripe_code)
    ELSE jsonb_build_object('code', 'stripe_error', 'stripeCode', stripe_code, 'message', reason)
  END;
END $$;

-- Unlike an update, a change of type fires no trigger.
ALTER TABLE billonce.bills
  ALTER reason TYPE jsonb USING billonce.coded_reason(reason, status),
  ALTER closing TYPE jsonb USING closing
    || jsonb_build_object('reason', billonce.coded_reason(closing ->> 'reason', closing ->> 'status'));
ALTER TABLE billonce.bill_history ALTER reason TYPE jsonb USING billonce.coded_reason(reason, to_status);
ALTER TABLE billonce.plan_bills ALTER reason TYPE jsonb USING billonce.coded_reason(reason, status);
ALTER TABLE billonce.draft_customers
  ALTER no_method_reason TYPE jsonb USING billonce.coded_reason(no_method_reason, NULL);
ALTER TABLE billonce.event_log ALTER reason TYPE jsonb USING billonce.coded_reason(reason, status);
-- Events that were carried over from the outbox have their whole body in `data`.
UPDATE billonce.event_log
SET data = data || jsonb_build_object('reason', billonce.coded_reason(data ->> 'reason', data ->> 'status'))
WHERE bill_key IS NULL AND starts_with(type, 'bill.');

DROP FUNCTION billonce.coded_reason;
