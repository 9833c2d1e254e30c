# A tracker and three workers that share /data:
#
#   docker compose -f deploy/compose.yml up -d
#   docker compose -f deploy/compose.yml exec tracker jobtracker cluster web
services:
  tracker:
    build: {context: .., dockerfile: deploy/Dockerfile}
    image: jobtracker
    command: serve --state-dir /state --listen 0.0.0.0:8021 --advertise tracker:8021 --http 0.0.0.0:8023
    environment: {JOBTRACKER_ACCESS: /state/access.json}
    ports: ["127.0.0.1:8023:8023"]
    volumes: ["state:/state", "data:/data"]
    restart: unless-stopped
    healthcheck: {test: [CMD, jobtracker, cluster, status], interval: 5s}

  # Workers get credentials of their own, and never see the tracker's state.
  credentials:
    image: jobtracker
    pull_policy: never
    entrypoint: [sh, -c]
    command: ["test -e /access/worker.json || jobtracker credentials issue nodes --role worker --out /access/worker.json"]
    environment: {JOBTRACKER_ACCESS: /state/access.json}
    volumes: ["state:/state:ro", "access:/access"]
    depends_on: {tracker: {condition: service_healthy}}

  worker:
    image: jobtracker
    pull_policy: never
    command: worker --access /access/worker.json --work-dir /work
    init: true
    deploy: {replicas: 3}
    volumes: ["access:/access:ro", "data:/data"]
    depends_on: {credentials: {condition: service_completed_successfully}}
    restart: unless-stopped
    stop_grace_period: 10m

volumes: {state: {}, access: {}, data: {}}
