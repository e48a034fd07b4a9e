# Two nodes behind Caddy. See docs/deploying.md.

x-node: &node
  build: .
  restart: unless-stopped
  init: true
  stop_grace_period: 140s
  env_file: [{ path: .env, required: false }]
  environment:
    PARLEY_URL: ${PARLEY_URL:?Set it in .env, such as https://chat.example.com}
    DATABASE_URL: postgres://parley:${DATABASE_PASSWORD:?Set it in .env}@postgres/parley
    REDIS_URL: redis://redis
  volumes:
    - data:/data # On one machine, the nodes can share their files and key without a bucket.
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }

services:
  one: *node
  two: *node

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: parley
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, parley]
      interval: 2s
      retries: 30

  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --save, ""]

  caddy:
    image: caddy:2
    restart: unless-stopped
    environment:
      PARLEY_URL: ${PARLEY_URL}
      PARLEY_NODES: one:8000 two:8000
    ports: ["80:80", "443:443"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - caddy:/data

volumes:
  data:
  postgres:
  caddy:
