# Handrail for a team, on one host. Not yet run by a container engine: see docs/how-to/run-a-server.md.
name: handrail

x-handrail: &handrail
  build: ..
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://handrail:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/handrail
    REDIS_URL: redis://redis/0
    HANDRAIL_BASE_URL: https://${HANDRAIL_DOMAIN:?set it in deploy/.env}
    HANDRAIL_SECRET_KEY: ${HANDRAIL_SECRET_KEY:?set it in deploy/.env}
    HANDRAIL_TRUSTED_PROXIES: 172.30.57.0/24 # the network below; only the proxy publishes a port
    # Each of these is passed on if deploy/.env sets it.
    HANDRAIL_OLD_SECRET_KEYS:
    HANDRAIL_BACKUP_PASSPHRASE:
    HANDRAIL_METRICS_KEY:
    HANDRAIL_CLIENT_ORIGINS:
    HANDRAIL_OIDC_ISSUER:
    HANDRAIL_OIDC_CLIENT_ID:
    HANDRAIL_OIDC_CLIENT_SECRET:
    HANDRAIL_OIDC_NAME:
    HANDRAIL_OFFLINE_GRACE_S:
    HANDRAIL_RETENTION_DAYS:
    HANDRAIL_CALLS_PER_S:
    HANDRAIL_LOG_LEVEL:
    HANDRAIL_SCREENSHOTS_GB:
    HANDRAIL_SCREENSHOTS_URL:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_SESSION_TOKEN:
    AWS_DEFAULT_REGION:
    AWS_ENDPOINT_URL:
  volumes: [data:/data]
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

services:
  migrate:
    <<: *handrail
    command: migrate
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *handrail
    command: web --host 0.0.0.0
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *handrail
    command: worker

  beat:
    <<: *handrail
    command: beat

  # The agents of phones that run the Portal app. It holds neither the database's password nor the secret key.
  portal:
    build: { context: .., args: { EXTRAS: agent } }
    init: true
    restart: unless-stopped
    command: >-
      portal --server https://${HANDRAIL_DOMAIN} --host 0.0.0.0 --port 8001
      --model=${HANDRAIL_PORTAL_MODEL:-} --model-url=${HANDRAIL_PORTAL_MODEL_URL:-} ${HANDRAIL_PORTAL_VISION:+--vision}
    environment:
      HANDRAIL_TRUSTED_PROXIES: 172.30.57.0/24
      HANDRAIL_GUARD_WORDS:
      HANDRAIL_MODEL_KEY:
      HANDRAIL_MODEL_REPLY_TOKENS:
      ANTHROPIC_API_KEY:
      GOOGLE_API_KEY:
      OPENAI_API_KEY:
    volumes: [./words:/words:ro] # for HANDRAIL_GUARD_WORDS
    depends_on: [proxy]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: handrail
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username handrail
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # it carries only hints
    healthcheck:
      test: redis-cli ping
      interval: 2s

  proxy:
    image: caddy:2
    restart: unless-stopped
    environment:
      HANDRAIL_DOMAIN: ${HANDRAIL_DOMAIN}
      HANDRAIL_PORTAL_UPSTREAM: portal:8001
    ports: ["80:80", "443:443"]
    volumes: [./Caddyfile:/etc/caddy/Caddyfile:ro, certificates:/data]
    depends_on: [web]
    networks:
      default:
        aliases: ["${HANDRAIL_DOMAIN}"] # so that `portal` reaches the server over TLS without leaving this host

networks:
  default:
    ipam:
      config: [{ subnet: 172.30.57.0/24 }]

volumes:
  certificates:
  data:
  postgres:
