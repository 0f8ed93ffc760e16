# Label Studio, cqaal and their databases on one server. See docs/reference/deployment.md.
name: cqaal

x-addresses:
  # https://PUBLIC_HOST where that is set, for the tls profile, and otherwise this machine.
  studio: &studio-address ${PUBLIC_HOST:+https://}${PUBLIC_HOST:-http://localhost:8080}
  pages: &pages-address ${PUBLIC_HOST:+https://}${PUBLIC_HOST:-http://localhost:9090}${PUBLIC_HOST:+:8443}

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # rotates, so that logs cannot fill the disk

x-cqaal: &cqaal
  <<: *service
  build:
    context: .
    dockerfile: backend/Dockerfile
    args:
      TORCH_INDEX: ${TORCH_INDEX:-}
  init: true
  read_only: true
  cap_drop: [ALL]
  tmpfs: [/tmp]
  volumes: ["cqaal:/var/lib/cqaal"]
  networks: [default, database, queue]
  environment:
    LABEL_STUDIO_URL: http://label-studio:8080
    LABEL_STUDIO_API_KEY: ${LABEL_STUDIO_TOKEN:?run deploy/make-env}
    CQAAL_HOST: 0.0.0.0
    CQAAL_PORT: "9090"
    CQAAL_BACKEND_URL: http://backend.cqaal.internal:9090
    CQAAL_STUDIO_PUBLIC_URL: *studio-address
    CQAAL_PUBLIC_URL: *pages-address
    CQAAL_DATABASE_URL: postgresql://cqaal:${CQAAL_DATABASE_PASSWORD:?run deploy/make-env}@postgres:5432/cqaal
    CQAAL_REDIS_URL: redis://:${REDIS_PASSWORD:?run deploy/make-env}@redis:6379/0
    CQAAL_SECRET: ${CQAAL_SECRET:?run deploy/make-env}
    CQAAL_WEBHOOK_SECRET: ${CQAAL_WEBHOOK_SECRET:?run deploy/make-env}
    CQAAL_SESSION_SECRET: ${CQAAL_SESSION_SECRET:?run deploy/make-env}
    CQAAL_METRICS_SECRET: ${CQAAL_METRICS_SECRET:-}
    CQAAL_LOG_FORMAT: json
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  label-studio:
    <<: *service
    image: heartexlabs/label-studio:1.23.2
    # `label-studio start` would run Django's development server. `init` migrates the database and
    # makes the first account, who can log in only if the e-mail is in lower case.
    # Request lines are not logged, since a query string can hold an invitation's token.
    command:
      - sh
      - -c
      - >-
        label-studio init --quiet --enable-legacy-api-token
        --username "$$(printf %s "$$LABEL_STUDIO_USERNAME" | tr A-Z a-z)"
        && exec uwsgi --chdir label_studio --module core.wsgi:application --need-app --lazy-apps
        --master --die-on-term --single-interpreter --processes 2 --threads 8
        --http 0.0.0.0:8080 --http-timeout 600 --buffer-size 65535 --add-header "Connection: close"
        --disable-logging --ignore-write-errors --disable-write-exception
    init: true
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["label-studio:/label-studio/data"]
    networks: [default, database]
    # The tips that it fetches from there have no switch.
    extra_hosts: ["raw.githubusercontent.com:127.0.0.1"]
    environment:
      DJANGO_SETTINGS_MODULE: core.settings.label_studio
      LABEL_STUDIO_HOST: *studio-address
      CSRF_TRUSTED_ORIGINS: *studio-address
      CORS_ALLOW_ALL_ORIGINS: "false"
      LABEL_STUDIO_USERNAME: ${LABEL_STUDIO_USERNAME:?run deploy/make-env}
      LABEL_STUDIO_PASSWORD: ${LABEL_STUDIO_PASSWORD:?run deploy/make-env}
      LABEL_STUDIO_USER_TOKEN: ${LABEL_STUDIO_TOKEN:?run deploy/make-env}
      DISABLE_SIGNUP_WITHOUT_LINK: "true"
      COLLECT_ANALYTICS: "false"
      LATEST_VERSION_CHECK: "false"
      SENTRY_DSN: ""
      FRONTEND_SENTRY_DSN: ""
      # A proxy that Docker's client passes in would get the backend's calls, with notes and secrets.
      NO_PROXY: "*"
      no_proxy: "*"
      # The backend has a private address, which Label Studio would refuse to call.
      ML_BLOCK_LOCAL_IP: "false"
      SSRF_PROTECTION_ENABLED: "false"
      DJANGO_DB: default
      POSTGRE_HOST: postgres
      POSTGRE_PORT: "5432"
      POSTGRE_NAME: label_studio
      POSTGRE_USER: label_studio
      POSTGRE_PASSWORD: ${LABEL_STUDIO_DATABASE_PASSWORD:?run deploy/make-env}
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/health')"]
      interval: 15s
      start_period: 10m

  backend:
    <<: *cqaal
    command: [cqaal, serve, --no-worker]
    ports: ["127.0.0.1:9090:9090"]
    networks:
      default:
        aliases: [backend.cqaal.internal] # Label Studio refuses a webhook's host that has no dot
      database:
      queue:
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:9090/health')"]
      interval: 15s
      start_period: 2m

  worker:
    <<: *cqaal
    command: [cqaal, worker]
    cpu_shares: 256 # annotators come before training
    healthcheck:
      test: [CMD, cqaal, doctor, --storage]
      interval: 2m
      start_period: 2m

  postgres:
    <<: *service
    image: postgres:15.18-bookworm
    shm_size: 256mb
    volumes: ["postgres:/var/lib/postgresql/data"]
    configs:
      - { source: databases, target: /docker-entrypoint-initdb.d/databases.sql }
    networks: [database]
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/make-env}
      CQAAL_DATABASE_PASSWORD: ${CQAAL_DATABASE_PASSWORD:?run deploy/make-env}
      LABEL_STUDIO_DATABASE_PASSWORD: ${LABEL_STUDIO_DATABASE_PASSWORD:?run deploy/make-env}
    healthcheck:
      # Over TCP: while it sets itself up, it already answers on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432"]
      interval: 5s
      start_period: 1m

  redis:
    <<: *service
    image: redis:7.4.9-alpine
    # It saves nothing: a job only says "look at this project", and so does the worker's timer.
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?run deploy/make-env}"]
    networks: [queue]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run deploy/make-env}
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s

  proxy:
    <<: *service
    profiles: [tls]
    image: nginx:1.30.4-alpine
    ports: ["443:443", "8443:8443"]
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/nginx.conf:ro
      - ${TLS_FOLDER:-./deploy/tls}:/etc/nginx/tls:ro
    depends_on:
      label-studio: { condition: service_healthy }
      backend: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, -q, --proxy=off, -O, /dev/null, "http://127.0.0.1:8081/health"]
      interval: 15s

configs:
  # Not a mounted file, which would keep the checkout's mode and be closed to PostgreSQL's account.
  databases:
    content: |
      -- Run once, when PostgreSQL first starts. Label Studio gets an account of its own, so that it
      -- cannot read trusted answers or pay.
      \getenv cqaal_password CQAAL_DATABASE_PASSWORD
      \getenv label_studio_password LABEL_STUDIO_DATABASE_PASSWORD

      CREATE ROLE cqaal LOGIN PASSWORD :'cqaal_password';
      CREATE ROLE label_studio LOGIN PASSWORD :'label_studio_password';
      CREATE DATABASE cqaal OWNER cqaal;
      CREATE DATABASE label_studio OWNER label_studio;
      REVOKE ALL ON DATABASE cqaal, label_studio FROM PUBLIC;

      -- PostgreSQL's log would otherwise quote the statement and the row that failed.
      ALTER SYSTEM SET log_min_error_statement = 'panic';
      ALTER SYSTEM SET log_error_verbosity = 'terse';

networks:
  database: { internal: true }
  queue: { internal: true }

volumes:
  cqaal:
  label-studio:
  postgres:
