# A fleet on one host. In this folder:
#   ../make-secrets secrets
#   docker compose up --build --detach
name: suncly

x-role: &role
  image: suncly
  pull_policy: never
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    SUNCLY_NATS_URL: nats://nats:4222
  # Longer than a try's timeout plus the five minutes that a result may wait for NATS.
  stop_grace_period: 7m
  # Each role keeps within half of this; --memory sets another budget.
  mem_limit: 2g

services:
  nats:
    image: nats:2.15-alpine
    restart: unless-stopped
    command: [--config, /etc/nats/nats-server.conf]
    read_only: true
    cap_drop: [ALL]
    # users.conf belongs to whoever ran make-secrets.
    cap_add: [DAC_OVERRIDE]
    security_opt: ["no-new-privileges:true"]
    volumes:
      - ./nats-server.conf:/etc/nats/nats-server.conf:ro
      - ./secrets/users.conf:/etc/nats/users.conf:ro
      - jetstream:/data
    ports: ["127.0.0.1:4222:4222"]
    networks: [queue]

  postgres:
    image: postgres:15-alpine
    restart: unless-stopped
    env_file: [secrets/postgres.env]
    environment:
      POSTGRES_USER: suncly
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, suncly]
      interval: 2s
      retries: 60
    networks: [store]

  migrate:
    <<: *role
    build: {context: ../.., dockerfile: deploy/Dockerfile}
    command: [db, migrate]
    restart: "no"
    env_file: [secrets/database.env]
    depends_on:
      postgres: {condition: service_healthy}
    networks: [store]

  orchestrator:
    <<: *role
    command: [orchestrator, "--metrics-addr=:9464"]
    env_file: [secrets/orchestrator.env, secrets/database.env]
    volumes:
      - signing-key:/var/lib/suncly
    depends_on: &store-and-queue
      migrate: {condition: service_completed_successfully}
      nats: {condition: service_started}
    networks: [queue, store]

  judge:
    <<: *role
    command: [judge, "--metrics-addr=:9464"]
    env_file: [secrets/judge.env, secrets/database.env, secrets/model.env]
    depends_on: *store-and-queue
    networks: [queue, store]

  # Put a proxy that ends TLS in front of 127.0.0.1:8700, and its address in --url.
  web:
    <<: *role
    command: [web, "--listen=:8700", --behind-proxy, "--url=https://suncly.example.com", "--metrics-addr=:9464"]
    env_file: [secrets/web.env, secrets/database.env, secrets/oidc.env]
    ports: ["127.0.0.1:8700:8700"]
    depends_on: *store-and-queue
    networks: [queue, store]

  runner:
    <<: *role
    command: [runner, --pool=default, --credentials=/etc/suncly/agents/credentials.yaml, "--metrics-addr=:9464"]
    env_file: [secrets/runner-default.env]
    volumes:
      - ./secrets/agents-default:/etc/suncly/agents:ro
      # Large replies wait here, encrypted, while memory is short.
      - /var/tmp
    deploy:
      replicas: 2
    # Runners stop first, while the others can still take their last results.
    depends_on: [orchestrator, judge]
    networks: [queue]

networks:
  queue: {}
  store: {internal: true}

volumes:
  jetstream: {}
  postgres: {}
  signing-key: {}
