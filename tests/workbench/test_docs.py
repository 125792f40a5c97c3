"""docs/workbench.md, followed from top to bottom."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from tests.support.lake import CHECKOUT

PAGE = (CHECKOUT / "docs/workbench.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^(?:`([^`\n]+)`:\n\n)?```(\w+)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def test_commands_print_what_the_page_shows(lake, jolt):
    ran = 0
    for file, language, text in BLOCKS:
        if file:
            lake.write(file, text)
        elif language == "console":
            command, shown = text.split("\n", 1)
            arguments = shlex.split(command.removeprefix("$ lake-pipeline jolt "))
            assert jolt(*arguments, exits=int("FAIL" in shown)).output == shown
            ran += 1
    assert ran == PAGE.count("\n$ ") > 0


def test_explaining_one_record_of_a_table(lake):
    (command,) = [text for _, language, text in BLOCKS if language == "sh"]
    lake.cli("init")
    (lake.folder / "data/input/orders/orders_20260105.csv").rename(lake.folder / "orders_20260105.csv")
    environment = lake.environment | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(command, shell=True, cwd=lake.folder, env=environment, capture_output=True, text=True)
    assert '"order_id": "100233"' in done.stdout, done.stderr
