"""A real Azurite on 127.0.0.1 with three accounts: `with Azurite() as azurite`, or the `azurite` fixture."""

import base64
import os
import re
import secrets
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from filelock import FileLock

VERSION = "3.35.0"
TOOLS = Path(__file__).parents[2] / ".tools"
ACCOUNTS = ("input", "archive", "lake")

# Azurite's standard input is a pipe from us, so it ends even when we are killed.
EXIT_WITH_PARENT = "process.stdin.on('end', () => process.exit()).resume();"


def install():
    """The script that starts Azurite's blob service, installed on first use."""
    home = TOOLS / f"azurite-{VERSION}"
    with FileLock(TOOLS / "azurite.lock"):
        if not (home / "installed").exists():
            home.mkdir(exist_ok=True)
            options = ["--no-save", "--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund"]
            command = [shutil.which("npm"), "install", "--prefix", home, *options, f"azurite@{VERSION}"]
            result = subprocess.run(command, capture_output=True, text=True)
            if result.returncode:
                raise RuntimeError(f"npm could not install Azurite:\n{result.stderr}")
            (home / "installed").touch()
    return home / "node_modules/azurite/dist/src/blob/main.js"


class Azurite:
    """Its accounts are named input, archive and lake. Blobs stay in memory unless `on_disk` is set."""

    def __init__(self, *, on_disk=False):
        self.keys = {account: base64.b64encode(secrets.token_bytes(64)).decode() for account in ACCOUNTS}
        self.environment = {key_variable(account): key for account, key in self.keys.items()}
        self._on_disk = on_disk

    def __enter__(self):
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="azurite-")))
            self._log = folder / "log"
            (folder / "watch.js").write_text(EXIT_WITH_PARENT)
            command = ["node", "--require", folder / "watch.js", install(), "--blobHost", "127.0.0.1"]
            command += ["--blobPort", "0", "--disableTelemetry", "--skipApiVersionCheck"]
            command += ["--location", folder] if self._on_disk else ["--inMemoryPersistence"]
            accounts = ";".join(f"{account}:{key}" for account, key in self.keys.items())
            self.process = stack.enter_context(
                subprocess.Popen(
                    command,
                    cwd=folder,
                    env=os.environ | {"AZURITE_ACCOUNTS": accounts},
                    stdin=subprocess.PIPE,
                    stdout=stack.enter_context(self._log.open("wb")),
                    stderr=subprocess.STDOUT,
                )
            )
            stack.callback(self.process.kill)
            self.port = self._wait_for_port()
            self._stop = stack.pop_all().close
        return self

    def __exit__(self, *_):
        self._stop()

    def url(self, account):
        return f"http://127.0.0.1:{self.port}/{account}"

    def storage_config(self):
        """The `storage:` mapping for lake.yaml. It needs `environment` to be set."""
        return {account: {"account_url": self.url(account), "key_env": key_variable(account)} for account in ACCOUNTS}

    def client(self, account):
        """The SDK's BlobServiceClient, to act as a sender or to look behind the store."""
        from azure.storage.blob import BlobServiceClient

        return BlobServiceClient(self.url(account), credential=self.keys[account])

    def sas(self, account, permission="rwdlc"):
        from azure.storage.blob import generate_account_sas

        return generate_account_sas(
            account, self.keys[account], "sco", permission, datetime.now(UTC) + timedelta(days=1)
        )

    def clear(self):
        """Delete every container."""
        for account in ACCOUNTS:
            with self.client(account) as client:
                for container in client.list_containers():
                    client.delete_container(container.name)

    @contextmanager
    def count_requests(self):
        """A Counter by HTTP method, filled when the block ends, of the requests of all processes."""
        counts = Counter()
        start = self._mark_log()
        yield counts
        lines = self._log_between(start, self._mark_log())
        counts.update(re.findall(r'^\S+ - - \[.*?\] "([A-Z]+) ', lines, re.MULTILINE))

    def _mark_log(self):
        """Make a request and wait for its line, since Azurite logs a request only after it has answered."""
        mark = f"mark-{secrets.token_hex(8)}"
        with self.client("lake") as client:
            client.get_container_client(mark).exists()
        self._wait_for(mark)
        return mark

    def _log_between(self, start, end):
        return self._log.read_text().partition(start)[2].partition(end)[0].rpartition("\n")[0]

    def _wait_for_port(self):
        return int(self._wait_for(r"listens on http://127\.0\.0\.1:(\d+)\s")[1])

    def _wait_for(self, pattern):
        deadline = time.monotonic() + 120
        while not (match := re.search(pattern, self._log.read_text())):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"Azurite does not answer:\n{self._log.read_text()[-2000:]}")
            time.sleep(0.02)
        return match


def key_variable(account):
    return f"AZURITE_{account.upper()}_KEY"


@pytest.fixture(scope="session")
def azurite():
    """One Azurite for each test process, with its keys in the environment."""
    if not (shutil.which("node") and shutil.which("npm")):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("the Azure tests run against Azurite, which needs Node.js and npm")
    with Azurite() as running, pytest.MonkeyPatch.context() as patch:
        for name, key in running.environment.items():
            patch.setenv(name, key)
        yield running
