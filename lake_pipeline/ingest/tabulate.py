"""In a worker: a day's metadata table. Workers have Arrow already, and the run is spared its slow import."""


def tabulate(deliveries: bytes) -> bytes:
    from lake_pipeline.catalog import table

    return table.encode(deliveries)
