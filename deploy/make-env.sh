#!/bin/sh
# Usage: deploy/make-env.sh [--simulator]. Writes .env, with fresh secrets, for docker-compose.yml.
set -eu

if [ -e .env ]; then
  echo '.env exists, and may hold the passwords of a ledger. Move it away first.' >&2
  exit 2
fi

umask 077
{
  for name in POSTGRES_PASSWORD LEDGER_PASSWORD VAULT_PASSWORD TEMPORAL_PASSWORD \
    BILLONCE_VAULT_TOKEN BILLONCE_VAULT_WORKER_TOKEN; do
    echo "$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
  done
  if [ "${1:-}" = --simulator ]; then
    echo COMPOSE_PROFILES=simulator
    echo STRIPE_API_BASE=http://simulator:12111
    echo STRIPE_SECRET_KEY=sk_test_simulator
  else
    echo STRIPE_SECRET_KEY=
  fi
} >.env
