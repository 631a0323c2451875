# docs/operate/deploy.md describes this. Its secrets come from .env, which deploy/make-env.sh writes.

x-billonce:
  &billonce # The vault builds this image for all of them. Several builds of one tag would race.
  image: billonce:0.2.0
  pull_policy: never
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

x-proxy-settings: &proxy-settings
  https_proxy:
  http_proxy:
  no_proxy: temporal,vault,simulator,${no_proxy:-localhost}

x-ledger-settings: &ledger-settings
  <<: *proxy-settings
  DATABASE_URL: postgres://billonce:${LEDGER_PASSWORD:?run deploy/make-env.sh}@postgres:5432/billonce
  TEMPORAL_ADDRESS: temporal:7233
  TEMPORAL_NAMESPACE: billonce
  BILLONCE_VAULT_URL: http://vault:8420
  BILLONCE_VAULT_WORKER_TOKEN: ${BILLONCE_VAULT_WORKER_TOKEN:?run deploy/make-env.sh}
  BILLONCE_STRIPE_TIMEOUT: ${BILLONCE_STRIPE_TIMEOUT:-}
  BILLONCE_RETRY_SCHEDULE: ${BILLONCE_RETRY_SCHEDULE:-}
  BILLONCE_COLLECTION_WINDOW: ${BILLONCE_COLLECTION_WINDOW:-}
  BILLONCE_SOURCE_URL: ${BILLONCE_SOURCE_URL:-}
  BILLONCE_WEBHOOK_URL: ${BILLONCE_WEBHOOK_URL:-}
  BILLONCE_WEBHOOK_SECRET: ${BILLONCE_WEBHOOK_SECRET:-}
  BILLONCE_SMTP_URL: ${BILLONCE_SMTP_URL:-}
  BILLONCE_MAIL_FROM: ${BILLONCE_MAIL_FROM:-}
  BILLONCE_MAIL_REDIRECT: ${BILLONCE_MAIL_REDIRECT:-}
  BILLONCE_MAIL_TEMPLATES_PATH: ${BILLONCE_MAIL_TEMPLATES_PATH:-}
  BILLONCE_MAIL_RUN_CAP: ${BILLONCE_MAIL_RUN_CAP:-}
  BILLONCE_CONSOLE_URL: ${BILLONCE_CONSOLE_URL:-http://localhost:8421}

x-probe: &probe
  interval: 5s
  timeout: 5s
  retries: 12
  start_period: 60s

services:
  postgres:
    image: postgres:16.11
    restart: unless-stopped
    command: [postgres, -c, max_connections=300, -c, shared_buffers=512MB, -c, max_wal_size=4GB]
    shm_size: 512mb
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/make-env.sh}
      POSTGRES_INITDB_ARGS: --data-checksums
      LEDGER_PASSWORD: ${LEDGER_PASSWORD:?run deploy/make-env.sh}
      VAULT_PASSWORD: ${VAULT_PASSWORD:?run deploy/make-env.sh}
      TEMPORAL_PASSWORD: ${TEMPORAL_PASSWORD:?run deploy/make-env.sh}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./deploy/databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    # Not 5432, which a PostgreSQL on this machine would have.
    ports: ['127.0.0.1:${POSTGRES_PORT:-54320}:5432']
    healthcheck:
      <<: *probe
      # Over TCP, which the server does not listen on until its first-time set-up is done.
      test: [CMD, pg_isready, --host, 127.0.0.1]

  temporal-schema:
    image: temporalio/admin-tools:1.32.0
    entrypoint: [sh, /deploy/temporal-schema.sh]
    environment:
      SQL_PASSWORD: ${TEMPORAL_PASSWORD:?run deploy/make-env.sh}
    volumes: ['./deploy:/deploy:ro']
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.32.0
    restart: unless-stopped
    environment:
      DB: postgres12
      POSTGRES_SEEDS: postgres
      DB_PORT: '5432'
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${TEMPORAL_PASSWORD:?run deploy/make-env.sh}
      BIND_ON_IP: 0.0.0.0
      # This is fixed for good at the first start, and the default of 4 cannot grow with you.
      NUM_HISTORY_SHARDS: '512'
      DYNAMIC_CONFIG_FILE_PATH: /deploy/temporal-config.yml
    volumes: ['./deploy:/deploy:ro']
    ports: ['127.0.0.1:7233:7233']
    healthcheck:
      <<: *probe
      test: [CMD, nc, -z, 127.0.0.1, '7233']
    depends_on:
      temporal-schema: { condition: service_completed_successfully }

  temporal-namespace:
    image: temporalio/admin-tools:1.32.0
    entrypoint: [sh, /deploy/temporal-namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: billonce
    volumes: ['./deploy:/deploy:ro']
    depends_on:
      temporal: { condition: service_healthy }

  temporal-ui:
    image: temporalio/ui:2.54.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: billonce
      # Safari drops a secure cookie on plain HTTP, even from localhost.
      TEMPORAL_CSRF_COOKIE_INSECURE: 'true'
    ports: ['127.0.0.1:8233:8080']
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:8080/healthz']
    depends_on:
      temporal-namespace: { condition: service_completed_successfully }

  vault:
    <<: *billonce
    build: .
    restart: unless-stopped
    command: [vault, --host, 0.0.0.0, --port, '8420']
    stop_grace_period: 60s
    environment:
      <<: *proxy-settings
      DATABASE_URL: postgres://billonce_vault:${VAULT_PASSWORD:?run deploy/make-env.sh}@postgres:5432/billonce
      STRIPE_SECRET_KEY: ${STRIPE_SECRET_KEY:?put your Stripe key in .env}
      STRIPE_API_BASE: ${STRIPE_API_BASE:-}
      BILLONCE_VAULT_TOKEN: ${BILLONCE_VAULT_TOKEN:?run deploy/make-env.sh}
      BILLONCE_VAULT_WORKER_TOKEN: ${BILLONCE_VAULT_WORKER_TOKEN:?run deploy/make-env.sh}
      BILLONCE_STRIPE_RATE: ${BILLONCE_STRIPE_RATE:-}
      BILLONCE_STRIPE_CONCURRENCY: ${BILLONCE_STRIPE_CONCURRENCY:-}
      BILLONCE_STRIPE_TIMEOUT: ${BILLONCE_STRIPE_TIMEOUT:-}
    ports: ['127.0.0.1:8420:8420']
    healthcheck:
      <<: *probe
      test:
        [CMD, node, -e, "fetch('http://127.0.0.1:8420/healthz').then((r) => process.exit(+!r.ok))"]
    depends_on:
      postgres: { condition: service_healthy }

  worker:
    <<: *billonce
    restart: unless-stopped
    command: [worker, --host, 0.0.0.0, --port, '9464']
    stop_grace_period: 100s
    deploy: { replicas: 2 }
    environment: *ledger-settings
    volumes: ['${BILLS_FOLDER:-./examples}:/bills:ro']
    healthcheck:
      <<: *probe
      test:
        [CMD, node, -e, "fetch('http://127.0.0.1:9464/readyz').then((r) => process.exit(+!r.ok))"]
    depends_on:
      vault: { condition: service_healthy }
      temporal-namespace: { condition: service_completed_successfully }

  console:
    <<: *billonce
    restart: unless-stopped
    command: [console, --host, 0.0.0.0, --port, '8421']
    stop_grace_period: 60s
    environment:
      <<: *ledger-settings
      BILLONCE_VAULT_TOKEN: ${BILLONCE_VAULT_TOKEN:?run deploy/make-env.sh}
      BILLONCE_TEMPORAL_UI_URL: http://localhost:8233
      BILLONCE_OIDC_ISSUER: ${BILLONCE_OIDC_ISSUER:-}
      BILLONCE_OIDC_CLIENT_ID: ${BILLONCE_OIDC_CLIENT_ID:-}
      BILLONCE_OIDC_CLIENT_SECRET: ${BILLONCE_OIDC_CLIENT_SECRET:-}
    # For uploads, which are removed once they are planned.
    tmpfs: [/tmp]
    ports: ['127.0.0.1:8421:8421']
    healthcheck:
      <<: *probe
      test:
        [CMD, node, -e, "fetch('http://127.0.0.1:8421/healthz').then((r) => process.exit(+!r.ok))"]
    depends_on:
      vault: { condition: service_healthy }

  # The command line. It starts no other service, so that a stop works while some are down.
  billonce:
    <<: *billonce
    profiles: [cli]
    working_dir: /bills
    environment:
      <<: *ledger-settings
      BILLONCE_VAULT_TOKEN: ${BILLONCE_VAULT_TOKEN:?run deploy/make-env.sh}
      BILLONCE_TEMPORAL_UI_URL: http://localhost:8233
      BILLONCE_TOKEN:
      USER: ${USER:-operator}
    volumes: ['${BILLS_FOLDER:-./examples}:/bills:ro']

  simulator:
    <<: *billonce
    profiles: [simulator]
    command: [simulator, --host, 0.0.0.0, --port, '12111', --customers, examples/bills.csv]
    healthcheck:
      <<: *probe
      test: [CMD, node, -e, "fetch('http://127.0.0.1:12111/').then(() => process.exit())"]

volumes:
  postgres:
