"""A store together with a sender, who reaches the same place without going through it."""

import os
import secrets
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from lake_pipeline.storage import Account, open_store
from tests.support.azurite import key_variable


class Site:
    def open(self):
        return open_store(self.place, self.container)

    def entries(self):
        return {entry.path: entry for entry in self.store.scan()}

    def entry(self, name):
        return self.entries()[name]


class LocalSite(Site):
    def __init__(self, folder):
        self.place, self.container = folder, "orders"
        self.root = folder / self.container
        self.store = self.open()

    def send(self, name, content):
        """Replace the file as a careful sender does, by a rename."""
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        (self.place / "sending").write_bytes(content)
        os.replace(self.place / "sending", file)

    def withdraw(self, name):
        (self.root / name).unlink()

    def contents(self):
        files = (Path(folder, name) for folder, _, names in os.walk(self.root) for name in names)
        return {str(file.relative_to(self.root)): file.read_bytes() for file in files}


class AzureSite(Site):
    def __init__(self, azurite):
        self.place = Account(account_url=azurite.url("input"), key_env=key_variable("input"))
        self.container = f"orders-{secrets.token_hex(6)}"
        self.client = azurite.client("input").get_container_client(self.container)
        self.store = self.open()

    def send(self, name, content, **options):
        if not self.client.exists():
            self.client.create_container()
        return self.client.upload_blob(name, content, overwrite=True, **options)

    def withdraw(self, name):
        self.client.delete_blob(name)

    def contents(self):
        names = self.client.list_blob_names() if self.client.exists() else []
        return {name: self.client.download_blob(name, decompress=False).readall() for name in names}

    def store_at(self, url, **sign_in):
        """The same container by another address, or with another way to sign in."""
        return open_store(Account(account_url=url, **sign_in or {"key_env": self.place.key_env}), self.container)


@contextmanager
def other_process(site, code):
    """A process that runs `code` with `store` and `pause()`, and the line it printed. It is killed afterwards."""
    script = (
        "import os, sys\n"
        "from pathlib import PosixPath\n"
        "from lake_pipeline.storage import Account, open_store\n"
        f"store = open_store({site.place!r}, {site.container!r})\n"
        "def pause(word='paused'): print(word, flush=True); sys.stdin.read()\n"
    )
    command = [sys.executable, "-c", script + code]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            line = process.stdout.readline().strip()
            assert line, "the process ended before it paused"
            yield line
        finally:
            process.kill()
