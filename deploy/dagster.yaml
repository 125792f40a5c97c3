# Dagster's settings for a lake on several machines; see docs/deployment.md.
# The UI shows these settings as they are written, so addresses with passwords stay in the environment.
telemetry:
  enabled: false
nux:
  enabled: false

storage:
  postgres:
    postgres_url: {env: LAKE_POSTGRES_URL}

run_launcher:
  module: dagster_celery.launcher
  class: CeleryRunLauncher
  config:
    broker: {env: LAKE_REDIS_URL}
    backend: {env: LAKE_REDIS_URL}

concurrency:
  runs:
    # Set this to the sum of the workers' --concurrency. Runs then wait in Dagster's queue, where new files go
    # ahead of backfills and no timeout applies.
    max_concurrent_runs: 2
  # One run for each feed at a time.
  pools:
    granularity: run
    default_limit: 1

run_coordinator:
  module: dagster.core.run_coordinator
  class: QueuedRunCoordinator
  config:
    dequeue_interval_seconds: 1

# One slow feed must not hold up the others.
sensors:
  use_threads: true
  num_workers: 8
schedules:
  use_threads: true
  num_workers: 4

run_monitoring:
  enabled: true
  poll_interval_seconds: 30
  # While a worker is down, runs wait in Redis for the others. This ends one that no worker ever begins.
  start_timeout_seconds: 900

# Only for runs that ask for it: the scheduled loads of feeds without a sensor.
run_retries:
  enabled: true

# The steps print nothing, and the web server could not read a worker's files.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

retention:
  sensor:
    purge_after_days:
      skipped: 1
