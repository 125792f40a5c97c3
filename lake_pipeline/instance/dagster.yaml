# Dagster's settings for a lake on one machine.
telemetry:
  enabled: false
nux:
  enabled: false

# The UI still shows every event; the terminal does not.
python_logs:
  python_log_level: INFO

# Keeps the SQLite connections open.
instance_class:
  module: lake_pipeline.instance.sqlite
  class: LakeInstance

# One run for each feed at a time; the others wait in the queue.
concurrency:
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

# Only for runs that ask for it: the scheduled loads of feeds without a sensor.
run_retries:
  enabled: true

# Capturing a run's standard output costs four processes, and the steps print nothing.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

retention:
  sensor:
    purge_after_days:
      skipped: 1
