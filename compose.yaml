# The deployed set-up on one machine. docs/guides/deploy.md says what goes in .env.
# compose.gpu.yaml adds a GPU.

x-impasto: &impasto
  build: .
  restart: unless-stopped
  init: true
  env_file: .env
  environment:
    IMPASTO_URL: https://${IMPASTO_DOMAIN:?Set it in .env}
    IMPASTO_SECRET_KEY: ${IMPASTO_SECRET_KEY:?Set it in .env}
    DATABASE_URL: postgres://impasto:${POSTGRES_PASSWORD:?Set it in .env}@postgres/impasto
    REDIS_URL: redis://redis/0
    IMPASTO_MODEL_SERVICE: models:8001
  # Holds the images unless IMPASTO_S3_BUCKET is set, and always the pretrained weights.
  volumes: [data:/data]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }

services:
  web:
    <<: *impasto
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
      start_period: 60s
  default: { <<: *impasto, command: [worker, default] }
  bulk: { <<: *impasto, command: [worker, bulk] }
  market: { <<: *impasto, command: [worker, market] }
  infer: { <<: *impasto, command: [worker, infer] }
  train: { <<: *impasto, command: [worker, train] }
  beat: { <<: *impasto, command: [beat] }
  models: { <<: *impasto, command: [models, --bind, "0.0.0.0:8001"] }

  proxy:
    image: caddy:2
    restart: unless-stopped
    command: [caddy, reverse-proxy, --from, "${IMPASTO_DOMAIN}", --to, "web:8000"]
    ports: ["80:80", "443:443"]
    volumes: [certificates:/data]

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 1gb
    environment:
      POSTGRES_USER: impasto
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, impasto]
      interval: 5s

  # It holds nothing that must last: a message only wakes a worker.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

volumes:
  certificates:
  data:
  database:
