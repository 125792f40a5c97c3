"""Whether a delivery's outputs are what the feed's options and specs would make now."""

from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.ingest.load import reading_version
from lake_pipeline.ingest.recipe import Recipe
from lake_pipeline.monitor.report import Report


class Versions:
    def __init__(self, catalog: FeedCatalog) -> None:
        self._lake = reading_version(catalog.feed)
        views = catalog.feed.views.items()
        self._views = {name: Recipe.of(catalog.config, view).version_on(self._lake) for name, view in views}

    def is_stale(self, report: Report) -> bool:
        views = {name: result.fingerprint for name, result in report.views.items()}
        return report.made_by != self._lake or (report.delivery.status == "loaded" and views != self._views)
