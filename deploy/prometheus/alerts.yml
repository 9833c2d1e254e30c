groups:
  - name: jobtracker
    rules:
      - alert: JobtrackerHasNoLeader
        expr: absent(jobtracker_leader == 1)
        for: 1m
        annotations:
          summary: No tracker leads. See their logs, and that they reach the store.
      - alert: JobtrackerCannotWriteItsStore
        expr: jobtracker_store_writable == 0
        for: 1m
        annotations:
          summary: No job or result is accepted. `jobtracker cluster status` says why.
      - alert: JobtrackerStoreIsNearlyFull
        expr: jobtracker_store_bytes{jobs="unfinished"} / ignoring(jobs) jobtracker_store_limit_bytes > 0.8
        for: 10m
        annotations:
          summary: Unfinished jobs fill the store, and new ones will be refused. Raise limits.max_store_size.
      - alert: JobtrackerWorkWaitsWhileNothingRuns
        expr: jobtracker_tasks{state="pending"} > 0 and ignoring(state) jobtracker_tasks{state="running"} == 0
        for: 10m
        annotations:
          summary: Tasks wait and none runs. `jobtracker job explain ID` says why.
      - alert: JobtrackerMissesDataHosts
        expr: jobtracker_missing_data_hosts > 0
        for: 10m
        annotations:
          summary: Jobs over some host's files cannot run. `jobtracker cluster status` names it.
      - alert: JobtrackerAttemptsFail
        expr: >
          sum by (instance) (rate(jobtracker_attempts_ended_total{state="failed"}[15m]))
          / sum by (instance) (rate(jobtracker_attempts_ended_total[15m])) > 0.2
        for: 15m
        annotations:
          summary: Over a fifth of all attempts fail. The web page shows on which hosts.
      - alert: JobtrackerIsSlow
        expr: histogram_quantile(0.99, rate(jobtracker_heartbeat_seconds_bucket[5m])) > 0.3
        for: 10m
        annotations:
          summary: Heartbeats wait for the tracker, so slots stand empty. It needs a core of its own.
