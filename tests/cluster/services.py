"""Redis and PostgreSQL on 127.0.0.1, each with a password and in a temporary folder."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.servers import eventually, free_port, kill_tree


class Program:
    """A running command, with its output in a file."""

    def __init__(self, command, log, **options):
        self.log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True, **options
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    def wait_for(self, words):
        eventually(lambda: words in self.output or self.process.poll() is not None, 180)
        assert words in self.output, self.output

    def kill(self):
        if self.process.returncode is None:
            kill_tree(self.process)


@contextmanager
def redis(log):
    """The address of a new Redis."""
    port, password = free_port(), secrets.token_hex(16)
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--requirepass", password]
    with tempfile.TemporaryDirectory() as folder, Program(command, log, cwd=folder) as server:
        server.wait_for("Ready to accept connections")
        yield f"redis://:{password}@127.0.0.1:{port}/0"


@contextmanager
def postgres(log):
    """The address of a new, empty database."""
    port, password = free_port(), secrets.token_hex(16)
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    assert initdb, "PostgreSQL is not installed"
    user = "nobody" if os.getuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
            shutil.chown(Path(folder, "password"), user)
        options = ["--username=dagster", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]
        subprocess.run([initdb, "--no-sync", *options, "data"], cwd=folder, user=user, check=True)
        command = [Path(initdb).with_name("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        with Program(command, log, cwd=folder, user=user) as server:
            server.wait_for("ready to accept connections")
            yield f"postgresql+psycopg2://dagster:{password}@127.0.0.1:{port}/postgres"
            server.process.send_signal(signal.SIGQUIT)  # after kill -9 its shared memory would stay behind
            server.process.wait()
