# The production deployment. Copy .env.example to .env first; docs/production.md explains the rest.
name: webcluster

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # rotates, which Docker's default does not

x-webcluster: &webcluster
  <<: *service
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  environment:
    WEBCLUSTER_DATABASE_URL: postgresql://webcluster:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/webcluster
    WEBCLUSTER_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    WEBCLUSTER_API_KEYS: ${WEBCLUSTER_API_KEYS:?set it in .env}
    # The processes that parse strangers' pages inherit every variable that is not a WEBCLUSTER_ setting.
    POSTGRES_PASSWORD: ""
    REDIS_PASSWORD: ""
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

x-health: &health
  interval: 10s
  timeout: 10s
  retries: 3
  start_period: 60s

services:
  api:
    <<: *webcluster
    command: [webcluster, api, --host, 0.0.0.0, --port, "8000", --processes, "${API_PROCESSES:-2}"]
    ports: ["${PUBLISH:-127.0.0.1:8000}:8000"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]

  worker:
    <<: *webcluster
    # It takes all work. For a service that takes one kind, copy this one and add: --queues, heavy
    command: [webcluster, worker]
    deploy:
      replicas: ${WORKERS:-2}
    stop_grace_period: 30s
    volumes: ["models:/var/cache/webcluster"]
    healthcheck:
      <<: *health
      interval: 30s
      test: [CMD, webcluster, worker, --check]

  migrate:
    <<: *webcluster
    command: [webcluster, migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    <<: *service
    image: postgres:17
    # Enough for two API processes and nine workers at their busiest.
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: webcluster
      POSTGRES_DB: webcluster
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    shm_size: 256mb
    stop_grace_period: 60s
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *health
      # Over TCP, because the image first starts a temporary server that has only a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, webcluster]

  redis:
    <<: *service
    image: redis:8
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?set it in .env}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    volumes: ["redis:/data"]
    healthcheck:
      <<: *health
      test: [CMD, redis-cli, -e, -p, "6379", ping]

volumes:
  models:
  postgres:
  redis:
