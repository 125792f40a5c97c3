from datetime import UTC, datetime, timedelta

import pytest

from lake_pipeline.monitor.columns import ColumnWatch
from lake_pipeline.monitor.health import health_of, missed_deadline

WORKDAYS_AT_EIGHT = "0 8 * * 1-5"


@pytest.mark.parametrize(
    ("arrivals", "now", "missed"),
    [
        (["05 07:00"], "05 09:00", None),
        (["05 07:00"], "06 07:59", None),
        (["05 07:00"], "06 08:01", "06 08:00"),
        (["05 07:00", "05 23:00"], "06 08:01", None),
        (["05 07:00", "06 09:30"], "06 10:00", None),
        (["05 07:00", "07 09:30"], "08 08:01", "08 08:00"),  # it was Wednesday's file, late
        (["05 07:00", "06 09:00", "07 09:00", "08 09:00"], "09 08:01", "09 08:00"),
        (["05 07:00", "07 17:00"], "08 08:01", None),
        (["05 08:30"], "06 08:15", "06 08:00"),
        (["05 07:00", "05 09:00"], "06 08:01", "06 08:00"),  # a correction is not the next file
        (["09 07:00"], "11 12:00", None),
        ([], "05 09:00", "05 08:00"),
    ],
)
def test_a_deadline_in_the_lakes_time_zone(lake, arrivals, now, missed):
    config = lake.configure({"f": {}}, timezone="Europe/Berlin").config

    def january(text):
        return text and datetime.fromisoformat(f"2026-01-{text}").replace(tzinfo=config.zone)

    now = january(now).astimezone(UTC)
    assert missed_deadline(config, WORKDAYS_AT_EIGHT, list(map(january, arrivals)), now) == january(missed)


def test_a_deadline_counts_once_when_the_clocks_go_back(lake):
    config = lake.configure({"f": {}}, timezone="Europe/Berlin").config
    arrival, noon = datetime(2025, 10, 25, 23, tzinfo=UTC), datetime(2025, 10, 26, 12, tzinfo=UTC)
    assert missed_deadline(config, "30 2 * * *", [arrival], noon) is None
    assert f"{missed_deadline(config, '30 2 * * *', [], noon).astimezone(UTC):%d %H:%M}" == "26 00:30"


def test_an_empty_run_is_no_delivery(lake):
    lake.configure({"f": {"expect": "0 8 * * *"}}).backfill("f")
    assert health_of(lake.catalog("f"), lake.clock()).overdue
    lake.drop("f", {"a.json": {}})
    lake.load("f")
    assert not health_of(lake.catalog("f"), lake.clock()).overdue


def test_files_left_in_the_input_are_reported(lake):
    lake.configure({"f": {"pattern": "*.json*"}}).drop("f", {"a.json": {}, "b.json.part": {}, "c.txt": ""})
    assert list(health_of(lake.catalog("f"), lake.clock()).left_waiting) == ["c.txt"]
    assert health_of(lake.catalog("f"), lake.clock() + timedelta(hours=1)).left_waiting == {
        "a.json": "it has waited for over 30 minutes",
        "b.json.part": "it has had a temporary name for over 30 minutes",
        "c.txt": "it does not match the pattern *.json*",
    }


def test_a_file_may_wait_for_its_schedule(lake):
    in_six_hours = lake.clock() + timedelta(hours=6)
    lake.configure({"f": {"sensor": False, "schedule": f"0 {in_six_hours.hour} * * *"}}).drop("f", {"a.json": {}})
    assert not health_of(lake.catalog("f"), in_six_hours - timedelta(hours=2)).left_waiting
    assert health_of(lake.catalog("f"), in_six_hours + timedelta(hours=1)).left_waiting


def test_columns_are_compared_with_the_last_loaded_delivery(lake):
    lake.configure({"f": {"date_from_name": "%Y%m%d*"}})
    lake.drop("f", {"20250101.csv": "a,b\n1,2\n", "20250105.json": "{", "20250109.csv": "c,a\n1,2\n"})
    lake.drop("f", {"20250109x.csv": "a,c\n1,2\n"})
    lake.load("f")
    day, catalog = datetime(2025, 1, 9).date(), lake.catalog("f")
    assert ColumnWatch(catalog).changes(catalog.table(day)) == [("20250109.csv", ["c"], ["b"])]
