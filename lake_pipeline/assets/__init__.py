"""A feed's assets: `steps` runs the ingest steps, `display` and `checks` say what came of them."""

from lake_pipeline.assets.steps import Job, build_assets, build_job

__all__ = ["Job", "build_assets", "build_job"]
