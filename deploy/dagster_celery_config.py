"""The Celery workers' settings. `dagster_celery.app` imports a module of this name from the working folder."""

import logging
import os
from datetime import timedelta

broker_url = result_backend = os.environ["LAKE_REDIS_URL"]

# A busy worker must reserve no runs: they would wait beside idle workers, and be stranded if it died.
worker_disable_prefetch = True

# A process keeps the definitions that it has loaded, so each run gets a new one and reads lake.yaml afresh.
worker_max_tasks_per_child = 1

# Dagster fails a run whose task Redis has forgotten, which by default is after a day.
result_expires = timedelta(days=14)

# Dagster's log lines have levels of their own, and Celery would call them all warnings.
worker_redirect_stdouts = False

# At INFO, the Azure SDK writes some twenty lines for each request.
logging.getLogger("azure").setLevel(logging.WARNING)
