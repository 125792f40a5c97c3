"""A blob sensor for each feed, which starts runs, and one monitor for the lake, which starts none."""

from lake_pipeline.sensors.blob import build_blob_sensor
from lake_pipeline.sensors.monitor import build_monitor

__all__ = ["build_blob_sensor", "build_monitor"]
