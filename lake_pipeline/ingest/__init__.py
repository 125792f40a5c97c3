"""The work behind the assets: `discover`, then `archive`, `load`, `publish` and `views`.

Each step takes the feed's lock, makes what is missing or stale for its days and leaves the rest alone,
so a load, a retry and a backfill are the same thing. It works on as many days together as fit in memory, which lets
them share worker processes and durable writes. A step is a generator that gives each day once it is done.
"""
