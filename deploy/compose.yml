# A tracker and three workers. Each worker serves a /data of its own, as node://NAME/data.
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
    volumes: ["state:/state"]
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

  node1: &worker
    image: jobtracker
    pull_policy: never
    # To serve a directory of this machine, add a volume for it, and another --data.
    command: >
      worker --access /access/worker.json --work-dir /work
      --data /usr/share/common-licenses --data-rw /data
    init: true
    hostname: node1
    volumes: ["access:/access:ro", "data1:/data"]
    depends_on: {credentials: {condition: service_completed_successfully}}
    restart: unless-stopped
    stop_grace_period: 10m
  node2: {<<: *worker, hostname: node2, volumes: ["access:/access:ro", "data2:/data"]}
  node3: {<<: *worker, hostname: node3, volumes: ["access:/access:ro", "data3:/data"]}

volumes: {state: {}, access: {}, data1: {}, data2: {}, data3: {}}
