#!/bin/sh
# Creates TEMPORAL_NAMESPACE at TEMPORAL_ADDRESS, with billonce's search attributes. Safe to repeat.
set -eu

# A server that has just started, or has just gained a namespace, needs some seconds.
with_retries() {
  for _ in $(seq 30); do
    "$@" && return
    sleep 2
  done
  return 1
}

ensure_namespace() {
  temporal operator namespace describe --namespace "$TEMPORAL_NAMESPACE" >/dev/null 2>&1 ||
    temporal operator namespace create --namespace "$TEMPORAL_NAMESPACE" --retention 45d
}

with_retries ensure_namespace
with_retries temporal operator search-attribute create --namespace "$TEMPORAL_NAMESPACE" \
  --name BillingSeries --type Keyword \
  --name BillingPeriod --type Keyword \
  --name BillingCustomer --type Keyword \
  --name BillingOutcome --type Keyword
