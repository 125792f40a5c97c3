"""A feed's input as an external asset. The monitor keeps its checks current; they can also be run by hand."""

from collections.abc import Iterator
from datetime import UTC, datetime

import dagster as dg

from lake_pipeline.assets import checks
from lake_pipeline.assets.display import kind_of
from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.config.model import Config
from lake_pipeline.monitor.health import Health, health_of
from lake_pipeline.storage import Account, StorageError


def input_key(feed: str) -> dg.AssetKey:
    return dg.AssetKey([feed, "input"])


def build_input(config: Config, feed: str) -> list[dg.AssetsDefinition]:
    key, place, settings = input_key(feed), config.storage.input, config.feeds[feed]
    root = place.account_url if isinstance(place, Account) else place
    spec = dg.AssetSpec(
        key,
        group_name=feed,
        description="Where senders drop their files.",
        kinds={kind_of(place)},
        metadata={"place": f"{root}/{config.container(feed)}", "pattern": settings.pattern},
    )
    wanted = checks.of_input(Health(feed, expects=bool(settings.expect)))

    @dg.multi_asset_check(name=f"{feed}__input_checks", specs=[check.spec(key) for check in wanted], can_subset=True)
    def input_checks(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult]:
        health = health_of(FeedCatalog(config, feed), datetime.now(UTC))
        if health.storage_fault:
            raise StorageError(health.storage_fault)
        for check, findings in checks.of_input(health).items():
            if dg.AssetCheckKey(key, check.name) in context.selected_asset_check_keys:
                yield dg.AssetCheckResult(**check.verdict(findings))

    return [dg.AssetsDefinition(specs=[spec]), input_checks]
