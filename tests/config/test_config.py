from datetime import date

import pytest

from lake_pipeline import ConfigError, load_config
from lake_pipeline.config.patterns import date_in_name, matches

HEAD = "start_date: 2026-01-01\n"


@pytest.fixture
def read(tmp_path):
    def run(text):
        (tmp_path / "lake.yaml").write_text(text)
        return load_config(tmp_path / "lake.yaml")

    return run


def test_a_bare_feed_works_and_paths_are_beside_the_file(read, tmp_path):
    config = read(HEAD + "feeds:\n  site_events:\n")
    assert (config.container("site_events"), config.storage.lake) == ("site-events", tmp_path / "data/lake")


def test_a_column_may_have_a_name_that_yaml_takes_for_a_value(read):
    assert list(read(HEAD + "feeds: {f: {columns: {No: int, 2026: int}}}").feeds["f"].columns) == ["No", "2026"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("feeds:\n  f:\n    patern: x", r"lake.yaml:4: feeds.f.patern: unknown key. Did you mean pattern\?"),
        ("feeds:\n  f: {views: {v: {spec: s, Format: csv}}}", r"feeds.f.views.v.Format: .* Did you mean format\?"),
        ("feeds:\n  f: {}\n  f: {}", "lake.yaml:4: feeds.f is repeated; it is already on line 3"),
        ("feeds:\n  f: {pattern: *.csv}", "Put quotes around"),
        ("feeds: {f: {schedule: daily}}", "not a cron schedule"),
        ("feeds: {f: {date_from_name: '%m%d*'}}", "needs a year"),
        ("feeds: {f: {format: raw, views: {v: {spec: s}}}}", "can have no views"),
        ("feeds: {f: {pattern: '*.{csv,xlsx}'}}", "give a list"),
        ("feeds: {f: {views: {v: {spec: s, route_by: partition_date}}}}", "another name"),
        ("feeds: {f: {}}\nstorage: {lake: '${LAKE}/lake'}", "not expanded"),
        ("feeds: {f: {pattern: ['*.csv, *.xlsx']}}", "give a list"),
        ("feeds: {f: {pattern: []}}", "give a pattern"),
        ("feeds: {f: {date_from_name: '%Y%M%d*'}}", "no month"),
        ("feeds: {f: {schedule: '0 2 15W * *'}}", "not a cron schedule"),
        ("feeds:\n\tf: {}", "not tabs"),
        ("feeds: {f: {views: {v: {spec: s, lookups: {c: {path: c, shet: s}}}}}}", r"Did you mean sheet\?"),
        ("feeds: {views: {}}", "the lake has a folder of that name"),
        ("feeds: {../up: {}}", "a name is a letter"),
        ("feeds: {f: {container: ../up}}", "one plain folder name"),
        ("feeds: {a_b: {}, c: {container: a-b}}", "overlap"),
        ("feeds: {f: {}}\nstorage: {input: data, lake: data/f/lake}", "overlap"),
        ("feeds: {f: {}}\ntimezone: Berlin", "not a time zone"),
        ("feeds: {f: {}}\nstorage: {input: {account_url: 'https://a.blob.core.windows.net', key_env: K}}", "3 to 63"),
    ],
)
def test_a_mistake_is_named_with_its_place(read, text, message):
    with pytest.raises(ConfigError, match=message):
        read(HEAD + text)


@pytest.mark.parametrize(
    "text",
    [
        "storage: {lake: {account_url: 'https://a.blob.core.windows.net?sig=SECRET', identity: true}}",
        "storage: {lake: {account_url: 'https://a.blob.core.windows.net', key_env: 'SECRET/+=='}}",
        "storage: {lake: {account_url: 'https://a.blob.core.windows.net', key: SECRET}}",
        "storage: {lake: 'https://a.blob.core.windows.net?sig=SECRET'}",
        "alerts: {webhook_env: 'https://hooks.example/SECRET'}",
        "storage: {archive: 'AccountName=a;AccountKey=SECRET=='}",
        "alerts: {webhook_env: [SECRET}",
    ],
)
def test_a_secret_in_the_wrong_place_is_not_repeated(read, text):
    with pytest.raises(ConfigError) as caught:
        read(f"{HEAD}feeds: {{feed: {{}}}}\n{text}")
    assert "SECRET" not in str(caught.value)


def test_patterns_ignore_case_and_folders(read):
    feed = read(HEAD + 'feeds: {f: {pattern: ["*.csv", "*.xlsx"]}}').feeds["f"]
    assert list(filter(feed.takes, ["a.csv", "b.XLSX", "c.txt"])) == ["a.csv", "b.XLSX"]
    assert matches("*.csv", "north/A.CSV")
    assert matches("north/*.csv", "north/a.csv")
    assert not matches("north/*.csv", "south/a.csv")


@pytest.mark.parametrize(
    ("pattern", "name", "day"),
    [
        ("orders_%Y%m%d*", "in/Orders_20260105_v2.csv", date(2026, 1, 5)),
        ("*%d.%m.%Y*", "Bestand 5.1.2026.xlsx", date(2026, 1, 5)),
        ("*_%Y-%m.*", "hours_2026-02.xlsx", date(2026, 2, 1)),
        ("%Y/%m/%d/*", "2026/01/05/a.csv", date(2026, 1, 5)),
        ("*%Y%m%d*", "no_9920260105.csv", None),
        ("*%Y%m%d*", "inv_20260312345_20260105.csv", date(2026, 1, 5)),
        ("o_%Y%m%d*", "o_20260105083000.csv", date(2026, 1, 5)),
        ("orders_%Y%m%d*", "orders_20260230.csv", None),
        ("*%d.%m.%y*", "05.01.2026.csv", None),
        ("*%d.%m.%y*", "05.01.26.csv", date(2026, 1, 5)),
        ("%Y%j*", "2026366.csv", None),
        ("%Y%j*", "2026365.csv", date(2026, 12, 31)),
    ],
)
def test_the_date_in_a_name(pattern, name, day):
    assert date_in_name(pattern, name) == day
