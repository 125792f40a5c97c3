"""A lake deployed with the files of deploy/ and the commands of docs/deployment.md. A folder stands for a machine."""

import os
import re
import shutil
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import dagster as dg

from tests.cluster import services
from tests.support.lake import CHECKOUT
from tests.support.servers import Dev, eventually, free_port

DEPLOY = CHECKOUT / "deploy"
_BLOCKS = re.findall(r"```sh\n(.*?)```", (CHECKOUT / "docs/deployment.md").read_text(), re.DOTALL)


def documented(words):
    """The manual's one block of commands that holds these words."""
    [block] = [block for block in _BLOCKS if words in block]
    return block


class Cluster:
    def __init__(self, lake, folder, stack):
        self.lake, self.folder, self._stack = lake, folder, stack
        self.addresses = {
            "LAKE_POSTGRES_URL": stack.enter_context(services.postgres(folder / "postgres.log")),
            "LAKE_REDIS_URL": stack.enter_context(services.redis(folder / "redis.log")),
        }
        self.passwords = [urlsplit(address).password for address in self.addresses.values()]
        self.workers = {}

    def start(self, worker_names):
        set_up = self._run("head", "set-up", documented("instance migrate"))
        assert set_up.process.wait(180) == 0, set_up.output
        port = free_port()
        web = self._run("head", "web", documented("dagster-webserver"), UI_PORT=str(port))
        self.ui = Dev(web.process, port, web.log)
        self._run("head", "daemon", documented("dagster-daemon"))
        for name in worker_names:
            self.workers[name] = self._run(name, name, documented("celery --app"), WORKER_NAME=name)
        for worker in self.workers.values():
            worker.wait_for(" ready.")
        eventually(self.ui.is_ticking, 180)

    def dagster(self):
        """The cluster's instance. It needs `addresses` in the environment."""
        return dg.DagsterInstance.from_config(str(self.folder / "head"))

    def worker_of(self, run_id):
        [name] = [name for name, worker in self.workers.items() if f"{run_id} - " in worker.output]
        return name

    def hand_out_configuration(self):
        for machine in ["head", *self.workers]:
            shutil.copytree(self.lake.folder, self.folder / machine, dirs_exist_ok=True)

    def logs(self):
        return {log.name: log.read_text(errors="replace") for log in sorted(self.folder.glob("*.log"))}

    def _run(self, machine, name, commands, **variables):
        home = self.folder / machine
        if not home.exists():
            shutil.copytree(self.lake.folder, home)
            shutil.copytree(DEPLOY, home, dirs_exist_ok=True)
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = self.lake.environment | self.addresses | variables | {"PATH": path}
        command = ["bash", "-euc", documented("DAGSTER_HOME") + commands]
        return self._stack.enter_context(
            services.Program(command, self.folder / f"{name}.log", cwd=home, env=environment)
        )


@contextmanager
def deployed(lake, folder):
    """Redis and PostgreSQL run, and `start` does the rest."""
    folder.mkdir()
    with ExitStack() as stack:
        cluster = Cluster(lake, folder, stack)
        try:
            yield cluster
        finally:
            for name, text in cluster.logs().items():  # pytest shows this if the test has failed
                print(f"--- {name}\n{text[-4000:]}")
