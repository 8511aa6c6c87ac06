# Pitbook, PostgreSQL and Redis on one machine, for a TLS proxy on that machine.
# Put the variables that it asks for in deploy/.env, with passwords of letters and digits.
x-pitbook: &pitbook
  build: { context: .., dockerfile: deploy/Containerfile }
  volumes: ["home:/var/lib/pitbook"]

x-settings: &settings
  CELERY_BROKER_URL: redis://redis:6379/0
  PITBOOK_ALLOWED_HOSTS: ${PITBOOK_HOST:?the name in its address},127.0.0.1
  PITBOOK_HTTPS: "true"
  PITBOOK_JSON_LOGS: "true"
  PITBOOK_TIME_ZONE: ${PITBOOK_TIME_ZONE:?such as Asia/Macau}
  PITBOOK_DAY_STARTS: ${PITBOOK_DAY_STARTS:-}
  PITBOOK_CURRENCY: ${PITBOOK_CURRENCY:?such as HKD}
  PITBOOK_METRICS_TOKEN: ${PITBOOK_METRICS_TOKEN:-}
  PITBOOK_SMTP_URL: ${PITBOOK_SMTP_URL:-}
  PITBOOK_MAIL_FROM: ${PITBOOK_MAIL_FROM:-}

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
      DATABASE_URL: postgres://pitbook_owner:${OWNER_PASSWORD}@postgres/pitbook
    depends_on: { postgres: { condition: service_healthy } }
  pitbook:
    <<: *pitbook
    restart: unless-stopped
    init: true
    stop_grace_period: 30s
    ports: ["127.0.0.1:8000:8000"]
    environment:
      <<: *settings
      DATABASE_URL: postgres://pitbook:${SERVICE_PASSWORD}@postgres/pitbook
    depends_on: { migrate: { condition: service_completed_successfully }, redis: { condition: service_started } }

configs:
  first-start:
    content: psql -v database=pitbook -v owner_password="$$OWNER_PASSWORD" -v password="$$SERVICE_PASSWORD" -f /pitbook.sql

volumes:
  database:
  home:
