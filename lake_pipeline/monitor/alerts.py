"""Messages to a webhook that Slack and Teams both accept. Its address is a secret, and is never logged."""

import html
import json
import logging
import os
import urllib.request
from collections.abc import Iterable, Sequence

import msgspec

from lake_pipeline.catalog.delivery import Delivery
from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.config.model import Config

_log = logging.getLogger("dagster.builtin")
_TIMEOUT = 5
_MOST_LINES, _LONGEST_LINE = 10, 400


def send(config: Config, title: str, lines: Sequence[str]) -> bool:
    """Whether the webhook took the message. Its faults end here."""
    if not config.alerts:
        return False
    if not (address := os.environ.get(config.alerts.webhook_env)):
        _log.warning("An alert waits to be sent: the environment variable %s is not set.", config.alerts.webhook_env)
        return False
    try:
        request = urllib.request.Request(address, _message(title, lines), {"Content-Type": "application/json"})
        urllib.request.urlopen(request, timeout=_TIMEOUT).close()
    except Exception as error:  # its text may hold the address
        fault = getattr(error, "code", type(error).__name__)
        _log.warning("The webhook in %s took no alert (%s); it will be sent again.", config.alerts.webhook_env, fault)
        return False
    return True


def send_rejections(config: Config, feeds: Iterable[str]) -> None:
    """Tell of the rejections that runs have left in the feeds' outboxes, in one message for each feed."""
    for feed in feeds if config.alerts else ():
        catalog = FeedCatalog(config, feed)
        lake, paths = catalog.lake, catalog.paths
        if not any(lake.walk(paths.outbox())):
            continue
        with lake.lock(paths.outbox_lock(), wait=False) as only_sender:
            notes = sorted(lake.walk(paths.outbox())) if only_sender else []
            files = [
                file for note in notes for file in msgspec.json.decode(lake.read(note) or b"[]", type=list[Delivery])
            ]
            title = f"{feed}: {len(files)} {'file was' if len(files) == 1 else 'files were'} rejected"
            if files and not send(config, title, [f"{file.partition_date} {file.error}" for file in files]):
                return
            lake.delete(notes)


def _message(title: str, lines: Sequence[str]) -> bytes:
    """Slack reads `text` and Teams the card; neither takes a file's name for markup or a mention."""
    shown = [line[:_LONGEST_LINE] for line in lines[:_MOST_LINES]]
    if len(lines) > len(shown):
        shown.append(f"and {len(lines) - len(shown)} more")
    runs = [{"type": "TextRun", "text": title, "weight": "Bolder"}, *({"type": "TextRun", "text": t} for t in shown)]
    card = {"type": "AdaptiveCard", "version": "1.2", "body": [{"type": "RichTextBlock", "inlines": [r]} for r in runs]}
    return json.dumps(
        {
            "type": "message",
            "text": html.escape("\n".join([title, *shown]), quote=False),
            "mrkdwn": False,
            "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}],
        }
    ).encode()
