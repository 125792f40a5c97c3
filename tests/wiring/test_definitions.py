from datetime import date, datetime, timedelta

import dagster as dg
import pytest

from lake_pipeline import build_definitions
from lake_pipeline.runs.liveness import fail_dead_runs, holding_lock
from lake_pipeline.runs.requests import day_ranges
from tests.support.lake import shift

RANGE = ("dagster/asset_partition_range_start", "dagster/asset_partition_range_end")


@pytest.fixture
def instance():
    with dg.DagsterInstance.ephemeral() as ephemeral:
        yield ephemeral


@pytest.fixture
def lake(lake):
    views = {"v": {"spec": lake.write("v.json", shift({"id": "key"}))}}
    return lake.configure({"f": {"date_from_name": "%Y%m%d*", "views": views}, "nightly": {"sensor": False}})


def tick(lake, instance):
    definitions = build_definitions(lake.config)
    context = dg.build_sensor_context(instance, definitions=definitions)
    return definitions.resolve_sensor_def("f_sensor").evaluate_tick(context)


def days_of(request):
    return request.partition_key or tuple(request.tags[tag] for tag in RANGE)


def execute(lake, instance, request):
    job = build_definitions(lake.config).resolve_job_def("f_load")
    return job.execute_in_process(instance=instance, partition_key=request.partition_key, tags=request.tags)


def test_lineage(lake):
    definitions = build_definitions(lake.config)
    dg.Definitions.validate_loadable(definitions)
    specs = {
        spec.key.to_user_string(): spec for spec in definitions.resolve_all_asset_specs() if spec.group_name == "f"
    }
    assert {key: [dep.asset_key.to_user_string() for dep in spec.deps] for key, spec in specs.items()} == {
        "f/input": [],
        "f/archive": ["f/input"],
        "f/lake": ["f/archive"],
        "f/metadata": ["f/lake"],
        "f/views/v": ["f/metadata"],
    }
    assert specs["f/lake"].partitions_def.get_last_partition_key() == str(lake.today)
    assert {sensor.name for sensor in definitions.sensors} == {"f_sensor", "lake_monitor"}
    assert not (lake.folder / "data").exists()


def test_a_changed_spec_lookup_or_plugin_changes_the_version_of_the_view_alone(lake):
    view = {"spec": "v.json", "lookups": {"c": lake.write("c.json", {})}}
    lake.configure({"f": {"views": {"v": view}}}, plugins=["own"]).write("own.py", "")

    def versions():
        return {
            spec.key.path[-1]: spec.code_version for spec in build_definitions(lake.config).resolve_all_asset_specs()
        }

    for name in ("v.json", "c.json", "own.py"):
        before = versions()
        lake.write(name, "[]")
        assert {asset for asset, version in versions().items() if version != before[asset]} == {"v"}


def test_a_team_can_depend_on_the_assets(lake, instance):
    @dg.asset(deps=[["f", "lake"]])
    def report() -> None: ...

    merged = dg.Definitions.merge(
        build_definitions(lake.folder / "lake.yaml"), dg.Definitions([report], executor=dg.multiprocess_executor)
    )
    dg.Definitions.validate_loadable(merged)
    assert merged.resolve_asset_graph().get(dg.AssetKey(["f", "lake"])).child_keys >= {report.key}


def test_a_year_of_files_takes_a_few_runs(lake, instance):
    lake.drop("f", {f"{date(2025, 1, 1) + timedelta(number):%Y%m%d}.json": {} for number in range(365)})
    requests = tick(lake, instance).run_requests
    assert [days_of(request) for request in requests] == [
        ("2025-01-01", "2025-04-02"),
        ("2025-04-03", "2025-07-03"),
        ("2025-07-04", "2025-10-03"),
        ("2025-10-04", "2025-12-31"),
    ]


def test_only_partitions_are_requested(lake):
    far_apart = [date(2024, 12, 31), date(2025, 1, 1), date(2025, 3, 1), lake.today + timedelta(1)]
    assert day_ranges(lake.config, far_apart) == [(day, day) for day in far_apart[1:3]]


def test_each_day_of_a_run_gets_its_own_numbers_and_checks(lake, instance):
    lake.drop("f", {"20250101.csv": "id,a\n1,*b*\n2,c\n", "20250102.json": "{", "20250102.csv": "id,b\n3,4\n"})
    [request] = tick(lake, instance).run_requests
    result = execute(lake, instance, request)

    events = [event.materialization for event in result.get_asset_materialization_events()]
    shown = {(event.asset_key.path[-1], event.partition): event.metadata for event in events}
    first, second = shown["lake", "2025-01-01"], shown["lake", "2025-01-02"]
    assert [first[name].value for name in ("files", "rows", "bytes", "rejected")] == [1, 2, 15, 0]
    assert [column.name for column in first["dagster/column_schema"].schema.columns] == ["id", "a"]
    assert first["preview"].records[0].data == {"id": "1", "a": "*b*"}
    assert [row.data["status"] for row in second["deliveries"].records] == ["rejected", "loaded"]
    assert shown["v", "2025-01-02"]["rows"].value == 1
    failed = {
        (check.check_name, check.partition): check for check in result.get_asset_check_evaluations() if not check.passed
    }
    assert {key for key in failed if key[1]} == {
        ("no_file_rejected", "2025-01-02"),
        ("columns_unchanged", "2025-01-02"),
    }
    assert failed["no_file_rejected", "2025-01-02"].metadata["findings"].records[0].data["file"] == "20250102.json"
    assert tick(lake, instance).skip_message == "No new files."


def test_the_sensor_finishes_what_a_run_left_undone(lake, instance):
    lake.drop("f", {"20250101.json": {"id": 1}})
    definitions = build_definitions(lake.config)
    steps = [dg.AssetKey(["f", step]) for step in ("archive", "lake", "metadata")]
    definitions.resolve_job_def("f_load").execute_in_process(partition_key="2025-01-01", asset_selection=steps)
    assert (lake.waiting("f"), lake.records("views")) == ([], [])

    [request] = tick(lake, instance).run_requests
    execute(lake, instance, request)
    assert lake.records("views") == [{"key": 1}]


def test_the_sensor_waits_for_a_live_run_and_backs_off_after_failures(lake, instance):
    lake.drop("f", {"20250101.json": {}})
    run = dg.DagsterRun("f_load")
    with holding_lock(lake.config, run.run_id) as tags:
        instance.add_run(run._replace(status=dg.DagsterRunStatus.STARTED, tags={"lake/feed": "f", **tags}))
        assert "Waiting for run" in tick(lake, instance).skip_message
    instance.report_run_failed(run)
    assert tick(lake, instance).run_requests
    instance.report_run_failed(instance.add_run(dg.DagsterRun("f_load", tags={"lake/feed": "f"})))
    assert "The last runs failed" in tick(lake, instance).skip_message


def test_a_run_that_has_only_just_been_launched_is_not_taken_for_dead(lake, instance):
    run = instance.add_run(dg.DagsterRun("f_load", status=dg.DagsterRunStatus.STARTING, tags={"lake/feed": "f"}))
    instance.report_engine_event("launched", run)
    fail_dead_runs(instance, lake.config)
    assert not instance.get_run_by_id(run.run_id).is_finished


def test_the_schedule_loads_what_waits_and_repairs_yesterday(lake, instance):
    lake.configure({"f": {"sensor": False, "date_from_name": "%Y%m%d*"}}, timezone="Europe/Berlin")
    lake.drop("f", {"20250101.json": {}})
    definitions = build_definitions(lake.config)
    schedule = definitions.resolve_schedule_def("f_daily")
    after_clocks_change = datetime(2026, 3, 30, 0, 30, tzinfo=lake.config.zone)
    context = dg.build_schedule_context(instance, after_clocks_change, repository_def=definitions.get_repository_def())
    requests = schedule.evaluate_tick(context).run_requests
    assert list(map(days_of, requests)) == ["2025-01-01", ("2026-03-29", "2026-03-30")]
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("0 2 * * *", "Europe/Berlin")
