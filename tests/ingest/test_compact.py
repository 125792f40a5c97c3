"""The compact collections must act as Python's own do, wherever their entries are."""

import random
import resource
import signal
import subprocess
import sys

import msgspec
import pytest

from lake_pipeline.catalog.compact import KeySet, Shelf, Tape, shelf, tape

KEYS = ["", "1", "01", "1.0", "a", "A", "a b", "ä", "'; DROP TABLE shelf; --", "😀", "\uffff", *map(str, range(2, 20))]


@pytest.mark.parametrize("rank", [None, str], ids=["as added", "by rank"])
@pytest.mark.parametrize("in_memory", [1, 4, 250])
def test_a_shelf_agrees_with_a_dictionary(monkeypatch, in_memory, rank):
    monkeypatch.setattr(shelf, "_ENTRIES_IN_MEMORY", in_memory)
    for seed in range(40):
        dice, ours, model = random.Random(seed), Shelf(int, rank), {}
        for _ in range(60):
            key, action = dice.choice(KEYS), dice.randrange(8)
            if action < 3:
                ours[key] = model[key] = dice.randrange(12)
            elif action == 3:
                entries = [(key, dice.randrange(12)) for key in dice.choices(KEYS, k=6)]
                ours.update(entries)
                model.update(entries)
            elif action < 6:
                ours.discard(key)
                model.pop(key, None)
            elif action == 6:
                assert (ours.get(key), key in ours) == (model.get(key), key in model)
            else:
                assert_has(ours, sorted(model.items(), key=lambda e: (str(e[1]), e[0])) if rank else [*model.items()])


@pytest.mark.parametrize("in_memory", [1, 4, 250])
def test_a_tape_agrees_with_a_dictionary(monkeypatch, in_memory):
    monkeypatch.setattr(tape, "_ENTRIES_IN_MEMORY", in_memory)
    ours, entries = Tape(int), [(key, number) for number, key in enumerate(KEYS)]
    for count, (key, number) in enumerate(entries):
        assert_has(ours, entries[:count])
        if number % 5 < 3:
            ours[key] = number
        else:
            ours.add_page(b"{}")
            ours.add_page(msgspec.json.encode({key: number}))


def test_a_key_set_has_its_keys_and_no_others():
    ours = KeySet(map(str, range(0, 40_000, 2)))
    assert [number for number in range(40_000) if str(number) in ours] == list(range(0, 40_000, 2))


def assert_has(ours, entries):
    assert (len(ours), list(ours.items())) == (len(entries), entries)
    assert list(zip(ours, ours.values(), strict=True)) == entries
    pages = msgspec.json.decode(msgspec.json.encode(list(ours.pages())))
    assert [entry for page in pages for entry in page.items()] == entries


@pytest.mark.parametrize("rank", [None, lambda number: f"{number % 100:02}"], ids=["as added", "by rank"])
@pytest.mark.parametrize("in_memory", [1, 4, 250])
def test_a_loop_may_delete_and_replace_what_it_has_reached(monkeypatch, in_memory, rank):
    monkeypatch.setattr(shelf, "_ENTRIES_IN_MEMORY", in_memory)
    ours, seen = Shelf(int, rank).update((str(number), number) for number in range(20)), []
    for key, number in ours.items():
        seen.append(number)
        if number % 3:
            ours.discard(key)
        else:
            ours[key] = number + 100
    assert (seen, list(ours.values())) == (list(range(20)), list(range(100, 120, 3)))


@pytest.mark.parametrize("kind", ["Shelf", "Tape"])
def test_a_full_disk_is_a_storage_error(kind):
    def with_little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    code = f"from lake_pipeline.catalog import compact; compact.{kind}(int).update((str(n), n) for n in range(200_000))"
    done = subprocess.run([sys.executable, "-c", code], preexec_fn=with_little_room, capture_output=True, text=True)
    assert "StorageError: cannot use the folder" in done.stderr.splitlines()[-1]
