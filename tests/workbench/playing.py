"""The real `jolt playground` command, and a lake for it to show."""

import json
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

from tests.support.lake import Lake, shift
from tests.support.servers import kill_tree

MARKUP = "<img src=x onerror=\"document.title='run'\">"
COUNTRY = [{"operation": "modify-overwrite", "spec": {"country": "^countries.@(1,code).name"}}]
COUNTRIES = "code,name\nAT,Austria\nDE,Germany\n"
PLUGIN = """
import os, time
from lake_pipeline import jolt

@jolt.function
def shout(text):
    return text.upper() + "!"

@jolt.function
def fail(text):
    raise ValueError(text)

@jolt.function
def crash(_):
    os._exit(7)

@jolt.function
def hoard(_):
    return len(bytes(5 << 30))

@jolt.function
def dawdle(marker):
    open(marker, "w").close()
    time.sleep(600)
"""


def modify(spec):
    return [{"operation": "modify-overwrite", "spec": spec}]


def stocked_lake(folder):
    lake = Lake(folder)
    lake.write("own_functions.py", PLUGIN)
    lake.write("countries.csv", COUNTRIES)
    lake.write("jolt_specs/amounts.json", json.dumps(shift({"id": "key", "amount": "total"}), indent=2))
    lake.write(
        "jolt_specs/amounts.examples.json",
        """[{"name": "long numbers",
             "input": {"id": 12345678901234567890123, "amount": 0.12345678901234567890123},
             "expected": {"key": 12345678901234567890123, "total": 0.12345678901234567890123}},
            {"name": "short numbers", "input": {"id": 1, "amount": 2.0}, "expected": {"key": 1, "total": 2.0}}]""",
    )
    lake.write("jolt_specs/country.json", COUNTRY)
    example = {"name": MARKUP, "input": {"code": "AT"}, "expected": {"code": "AT", "country": "Austria"}}
    lake.write("jolt_specs/country.examples.json", [example])
    lake.write("jolt_specs/torn.json", '{"a": ')
    lake.write("jolt_specs/torn.examples.json", [{MARKUP: 1}])
    lookups = {"countries": "countries.csv"}
    views = {name: {"spec": f"jolt_specs/{name}.json", "lookups": lookups} for name in ("country", "torn")}
    return lake.configure({"orders": {"views": views}}, plugins=["own_functions"])


class Server:
    def __init__(self, lake, process):
        self.lake, self.process = lake, process
        self.url = process.stdout.readline().split()[-1]
        self.port = urlsplit(self.url).port

    def request(self, method, path, body=None, headers=None):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, body, {"Content-Type": "application/json"} | (headers or {}))
            response = connection.getresponse()
            response.text = response.read().decode()
            return response

    def run(self, spec, document, **rest):
        spec, document = (part if isinstance(part, str) else json.dumps(part) for part in (spec, document))
        response = self.request("POST", "/run", json.dumps({"spec": spec, "input": document} | rest))
        assert response.status == 200, response.text
        return json.loads(response.text)

    def output(self, spec, document, **rest):
        result = self.run(spec, document, **rest)
        assert result["faults"] == []
        return json.loads(result["steps"][-1]["output"])


@contextmanager
def playground(lake, *options, **popen):
    with lake.start("jolt", "playground", "--port", 0, *options, stdout=subprocess.PIPE, text=True, **popen) as process:
        try:
            yield Server(lake, process)
        finally:
            kill_tree(process)
