"""The third step: metadata for each delivery and, only then, the deletion of its input."""

import os
from collections.abc import Sequence
from datetime import date

import msgspec

from lake_pipeline.catalog.delivery import Delivery, fingerprint
from lake_pipeline.catalog.state import Ledger
from lake_pipeline.ingest.session import LAKE, METADATA, Session
from lake_pipeline.storage import Entry, FileChanged


def publish_days(session: Session, days: Sequence[date]) -> dict[date, list[Delivery]]:
    """Publish these days' metadata, and return their deliveries."""
    ledgers = {day: session.catalog.ledger(day) for day in days}
    for day, ledger in ledgers.items():
        _publish(session, day, ledger)
    _empty_input(session, {day: ledgers[day] for day in days if LAKE not in session.queue.pending.get(day, ())})
    for day in days:
        session.finish(day, METADATA)
    return {day: ledger.deliveries() for day, ledger in ledgers.items()}


def _publish(session: Session, day: date, ledger: Ledger) -> None:
    if not ledger.files:
        return
    lake, paths = session.catalog.lake, session.catalog.paths
    present = {*lake.list(paths.record_folder(day)), *lake.list(paths.table_folder(day))}
    new = [made for made in ledger.files.values() if not made.published]
    lost = [made for guid, made in ledger.files.items() if made.published and paths.record(day, guid) not in present]
    if not new and not lost and paths.table(day) in present:
        return
    from lake_pipeline.catalog import table  # Arrow is slow to import, and a sensor never needs it

    for batch in session.batches(METADATA, [made.delivery for made in new + lost], lambda _: 0):
        session.put(lake, {paths.record(day, delivery.file_id): _as_json(delivery) for delivery in batch})
    files = {paths.table(day): table.encode(ledger.deliveries())}
    if session.catalog.config.alerts and (rejections := [m.delivery for m in new if m.delivery.status == "rejected"]):
        name = fingerprint([(delivery.file_id, delivery.error) for delivery in rejections])
        files[f"{paths.outbox()}/{name}.json"] = msgspec.json.encode(rejections)
    session.put(lake, files)
    for made in new:
        made.published = True
    session.save(paths.ledger(day), ledger)
    session.run.observer.touched(session.catalog.name, day, [made.delivery.file_id for made in new])


def _as_json(delivery: Delivery) -> bytes:
    return msgspec.json.format(msgspec.json.encode(delivery)) + b"\n"


def _empty_input(session: Session, ledgers: dict[date, Ledger]) -> None:
    """Delete the inputs that are archived, in the lake and published, each only in the version that was archived."""
    catalog, claims = session.catalog, session.queue.claims
    done = [
        (name, claim)
        for name, claim in claims.items()
        if claim.file_id and claim.day in ledgers and claim.file_id in ledgers[claim.day].files
    ]
    for batch in session.batches("input", done, lambda _: 0):
        session.lock.check()
        entries = [Entry(os.fsdecode(claim.path), claim.size, claim.version, 0) for _, claim in batch]
        for (name, claim), problem in zip(batch, catalog.input.delete_unchanged(entries), strict=True):
            if problem is None:
                del claims[name]
            elif not isinstance(problem, FileChanged):  # the next survey tells a changed file from a touched one
                claim.problem, claim.tried_at = f"is loaded but cannot be deleted: {problem}", session.run.clock()
            session.run.observer.touched(catalog.name, claim.day, [str(claim.file_id)])
