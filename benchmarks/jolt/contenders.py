"""Each contender turns a file of JSON Lines into another, and returns its CPU seconds without its start-up."""

import gc
import os
import resource
import subprocess
import sys
import time
import warnings
from pathlib import Path

import orjson
from pyjolt import Chainr

WARM_UP_PASSES = 5


def ours(spec, source, target, passes):
    """The whole command, less the same command on no input."""
    return min(_command(spec, source, target) for _ in range(passes)) - start_up(spec)


def start_up(spec):
    return min(_command(spec, os.devnull, os.devnull) for _ in range(3))


def _command(spec, source, target):
    before = _children_seconds()
    with open(target, "wb") as output:
        command = [sys.executable, "-m", "lake_pipeline", "jolt", "transform", "--lines", spec, source]
        subprocess.run(command, stdout=output, check=True)
    return _children_seconds() - before


def _children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def java(spec, source, target, passes, classpath):
    """The best pass of one JVM, once it is warm."""
    timer = Path(__file__).with_name("JoltTimer.java")
    command = ["java", "-cp", classpath, timer, spec, source, target, str(WARM_UP_PASSES + passes)]
    return min(map(float, subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()))


def jolt_py(spec, source, target):
    """With orjson, and the collector off as it is for us."""
    with warnings.catch_warnings(action="ignore"):  # of the functions that it lacks
        chain = Chainr.from_spec(orjson.loads(spec.read_bytes()))
    gc.disable()
    try:
        start = time.process_time()
        with open(source, "rb") as lines, open(target, "wb") as output:
            output.writelines(orjson.dumps(chain.apply(orjson.loads(line))) + b"\n" for line in lines)
        return time.process_time() - start
    finally:
        gc.enable()
