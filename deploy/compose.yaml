# Pitbook, PostgreSQL and Redis on one machine, for a TLS proxy on that machine.
# Put the variables that it asks for in deploy/.env, with passwords of letters and digits.
# Any other setting can go there too. A font or certificate goes in deploy/files, and is then in /etc/pitbook.
x-pitbook: &pitbook
  build: { context: .., dockerfile: deploy/Containerfile }
  volumes: ["home:/var/lib/pitbook", "./files:/etc/pitbook:ro"]

# Each is named, since `env_file` would also hand over the owner's and the superuser's passwords.
# One with no value is passed on if it is set. The database's traffic never leaves this machine, so it has no TLS.
x-settings: &settings
  DATABASE_URL: postgres://pitbook:${SERVICE_PASSWORD}@postgres/pitbook?sslmode=disable
  CELERY_BROKER_URL: redis://redis:6379/0
  PITBOOK_HOME: /var/lib/pitbook
  PITBOOK_ALLOWED_HOSTS: ${PITBOOK_HOST:?the name in its address},127.0.0.1,${PITBOOK_ALLOWED_HOSTS:-}
  PITBOOK_HTTPS: ${PITBOOK_HTTPS:-true}
  PITBOOK_JSON_LOGS: ${PITBOOK_JSON_LOGS:-true}
  PITBOOK_TIME_ZONE: ${PITBOOK_TIME_ZONE:?such as Asia/Macau}
  PITBOOK_CURRENCY: ${PITBOOK_CURRENCY:?such as HKD}
  PITBOOK_BROKER_PREFIX:
  PITBOOK_DAY_STARTS:
  PITBOOK_IDLE_MINUTES:
  PITBOOK_MAIL_FROM:
  PITBOOK_METRICS_TOKEN:
  PITBOOK_PDF_FONTS:
  PITBOOK_RATE_LIMIT:
  PITBOOK_SECRET_KEY:
  PITBOOK_SMTP_URL:
  WEB_CONCURRENCY:
  # Under another name, since the shell's own SSL_CERT_FILE would win, and names a file outside the container.
  SSL_CERT_FILE: ${CA_FILE:-/etc/ssl/certs/ca-certificates.crt}

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: ${SUPERUSER_PASSWORD:?for PostgreSQL}
      OWNER_PASSWORD: ${OWNER_PASSWORD:?for migrations}
      SERVICE_PASSWORD: ${SERVICE_PASSWORD:?for the service}
    configs:
      - { source: first-start, target: /docker-entrypoint-initdb.d/pitbook.sh }
    volumes: ["database:/var/lib/postgresql/data", "./postgres.sql:/pitbook.sql:ro"]
    healthcheck: { test: [CMD, pg_isready, --host=127.0.0.1], interval: 2s, retries: 30 }
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]
  migrate:
    <<: *pitbook
    command: [pitbook, migrate]
    environment:
      <<: *settings
      DATABASE_URL: postgres://pitbook_owner:${OWNER_PASSWORD}@postgres/pitbook?sslmode=disable
    depends_on: { postgres: { condition: service_healthy } }
  pitbook:
    <<: *pitbook
    restart: unless-stopped
    init: true
    stop_grace_period: 30s
    ports: ["127.0.0.1:8000:8000"]
    environment: *settings
    depends_on: { migrate: { condition: service_completed_successfully }, redis: { condition: service_started } }
  backup:
    <<: *pitbook
    restart: unless-stopped
    init: true
    # One at the start and one each day. After a failure it tries again in ten minutes.
    command: [sh, -c, "while :; do pitbook backup /var/backups/pitbook/ && sleep 86400 || sleep 600; done"]
    volumes: ["home:/var/lib/pitbook", "backups:/var/backups/pitbook"]
    environment: *settings
    healthcheck:
      test: [CMD-SHELL, "find /var/backups/pitbook -name 'pitbook-*.dump' -mmin -1560 | grep -q ."]
      interval: 5m
    depends_on: { migrate: { condition: service_completed_successfully } }

configs:
  first-start:
    content: psql -v database=pitbook -v owner_password="$$OWNER_PASSWORD" -v password="$$SERVICE_PASSWORD" -f /pitbook.sql

volumes:
  backups:
  database:
  home:
