# Prometheus alert rules. Scrape /metrics on every worker and vault.
# Every worker reports the same ledger, hence the max.
groups:
  - name: billonce
    rules:
      - alert: BillonceNoWorker
        expr: absent(billonce_worker_up{check="polling"} == 1)
        for: 5m
        labels: { severity: page }
        annotations:
          summary: No worker is polling, so nothing is collected. Run billonce doctor.

      - alert: BillonceWorkerCutOff
        expr: billonce_worker_up == 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: '{{ $labels.instance }} fails its {{ $labels.check }} check. Run billonce doctor.'

      - alert: BillonceVaultDown
        expr: absent(billonce_vault_in_flight_requests)
        for: 5m
        labels: { severity: page }
        annotations:
          summary: No vault answers, so nothing reaches Stripe.

      - alert: BillonceRunHalted
        expr: max by (series, period) (billonce_run_state{state="halted"}) == 1
        labels: { severity: page }
        annotations:
          summary: '{{ $labels.series }} {{ $labels.period }} is halted. billonce status says why.'

      - alert: BillonceRunLeftPaused
        expr: max by (series, period) (billonce_run_state{state="paused"}) == 1
        for: 1h
        labels: { severity: ticket }
        annotations:
          summary: '{{ $labels.series }} {{ $labels.period }} has been paused for an hour.'

      # A large run has bills waiting for hours. That is a fault only if no bill is being worked.
      - alert: BillonceRunStalled
        expr: >
          max by (series, period) (billonce_oldest_overdue_seconds) > 900
          unless on () sum(rate(billonce_steps_total{step="confirm", outcome="recorded"}[10m])) > 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: '{{ $labels.series }} {{ $labels.period }} has bills due, and none is moving.'

      - alert: BillonceChargeUnknown
        expr: max by (series, period) (billonce_oldest_unknown_seconds) > 1800
        labels: { severity: page }
        annotations:
          summary: A charge has had no answer for half an hour. Do not charge it by hand.

      - alert: BillonceBillsHeld
        expr: max by (series, period) (billonce_bills{status="held"}) > 0
        for: 1d
        labels: { severity: ticket }
        annotations:
          summary: '{{ $value }} bills of {{ $labels.period }} are held. Release or skip them.'

      - alert: BillonceDiffersFromStripe
        expr: max by (series, period) (billonce_differences) > 0
        labels: { severity: page }
        annotations:
          summary: '{{ $labels.series }} {{ $labels.period }} differs from Stripe. Run billonce reconcile.'

      - alert: BillonceStepsFailing
        expr: >
          sum(rate(billonce_steps_total{outcome="error"}[10m]))
          / sum(rate(billonce_steps_total[10m])) > 0.2
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: Over a fifth of steps fail and are retried. The workers' logs have the cause.

      - alert: BillonceStripeRateLimited
        expr: sum(rate(billonce_vault_stripe_answers_total{status="429"}[10m])) > 1
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: Stripe is limiting the account. Lower BILLONCE_STRIPE_RATE.

      - alert: BillonceNotificationsStuck
        expr: max(billonce_outbox_oldest_seconds) > 900
        labels: { severity: ticket }
        annotations:
          summary: A notification has waited over 15 minutes. billonce doctor says why.
