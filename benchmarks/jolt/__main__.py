import json
import random
import statistics
import tempfile
from itertools import islice
from pathlib import Path

import click

from benchmarks.jolt import contenders
from benchmarks.jolt.workloads import CORE, MORE

WORKLOADS = CORE | MORE
JOLT_PY_SHARE = 10  # it gets this fraction of the documents


@click.command()
@click.option("--java", "classpath", metavar="CLASSPATH", help="jolt-core 1.2.0, Jackson and commons-lang3.")
@click.option("--documents", default=100_000, show_default=True)
@click.option("--passes", default=3, show_default=True)
@click.argument("names", nargs=-1, type=click.Choice(list(WORKLOADS)))
def main(classpath, documents, passes, names):
    """Time `lake-pipeline jolt transform --lines` on one core, and compare its output with its peers'.

    Times are CPU microseconds a document. A peer whose output differs gets no ratio; for Java that is a failure.
    """
    ratios = {"Java": {}, "jolt-py": {}}
    click.echo("| workload | ours, µs | Java, µs | times Java | jolt-py, µs | times jolt-py |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in names or WORKLOADS:
            spec, source, sample, ours, theirs = _files(Path(scratch), name, documents)
            mine = contenders.ours(spec, source, ours, passes) / documents
            cells = [name, f"{mine * 1e6:.2f}"]
            for peer, found in ratios.items():
                seconds = _peer(peer, spec, source, sample, theirs, passes, classpath)
                if seconds is not None and _same(ours, theirs):
                    found[name] = seconds / mine
                    cells += [f"{seconds * 1e6:.2f}", f"{found[name]:.2f}"]
                else:
                    cells += ["", "not run" if peer == "Java" and not classpath else "wrong output"]
            click.echo(f"| {' | '.join(cells)} |")
        click.echo(f"\nStart-up, not counted above: {contenders.start_up(spec):.3f} s")
    for peer, found in ratios.items():
        for title, group in (("core", CORE), ("further", MORE), ("all", WORKLOADS)):
            if values := [ratio for name, ratio in found.items() if name in group]:
                mean = statistics.geometric_mean(values)
                click.echo(f"Times {peer}, {title} ({len(values)}): geometric mean {mean:.2f}, worst {min(values):.2f}")
    if classpath and len(ratios["Java"]) < len(set(names or WORKLOADS)):
        raise click.ClickException("An output differs from Java's.")


def _files(folder, name, count):
    spec, source, sample, ours, theirs = (folder / part for part in ("spec", "source", "sample", "ours", "theirs"))
    make, chain = WORKLOADS[name]
    r = random.Random(name)
    lines = [json.dumps(make(r, number), separators=(",", ":")) + "\n" for number in range(count)]
    spec.write_text(json.dumps(chain))
    source.write_text("".join(lines))
    sample.write_text("".join(lines[: max(1, count // JOLT_PY_SHARE)]))
    return spec, source, sample, ours, theirs


def _peer(peer, spec, source, sample, target, passes, classpath):
    """Seconds a document, or None."""
    if peer == "Java":
        return classpath and contenders.java(spec, source, target, passes, classpath) / _count(source)
    try:
        return min(contenders.jolt_py(spec, sample, target) for _ in range(passes)) / _count(sample)
    except Exception:  # it lacks some functions
        return None


def _count(path):
    return path.read_bytes().count(b"\n")


def _same(ours, theirs):
    """Key order aside: Java adds the keys of a default step in hash order."""
    with open(ours, "rb") as mine, open(theirs, "rb") as other:
        expected = [_canonical(line) for line in other]
        return bool(expected) and [_canonical(line) for line in islice(mine, len(expected))] == expected


def _canonical(line):
    return json.dumps(json.loads(line), sort_keys=True)


main()
