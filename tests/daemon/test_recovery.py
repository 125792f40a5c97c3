"""The sensor on three Azure accounts, across kill -9 of everything."""

import json

from tests.support.lake import STALLING_PLUGIN
from tests.support.servers import dev, eventually


def test_after_a_kill_of_everything_the_sensor_finishes_the_views(azure_lake, azurite):
    lake = azure_lake
    lake.write("stalling.py", STALLING_PLUGIN)
    views = {"v": {"spec": lake.write("v.json", [{"operation": "stall_once"}])}}
    lake.configure({"orders": {"views": views}}, plugins=["stalling"])
    lake.drop("orders", {"a.json": {"id": 1}})
    with dev(lake):
        eventually((lake.folder / "stalled").exists)
    assert (lake.waiting("orders"), lake.records("views")) == ([], [])

    with dev(lake) as server, lake.dagster() as instance:
        eventually(lambda: [run.status.value for run in instance.get_runs()] == ["SUCCESS", "FAILURE"], 120)
        events = [entry.to_json() for run in instance.get_runs() for entry in instance.all_logs(run.run_id)]
        in_the_ui = server.query("{assetNodes {metadataEntries {... on TextMetadataEntry {text}}}}")
    assert lake.records("views") == lake.records("orders") == [{"id": 1}]
    assert len(lake.archived("orders")) == len(lake.deliveries("orders")) == 1

    written = [*events, json.dumps(in_the_ui), server.log.read_text(), *map(repr, lake.files("metadata").values())]
    assert azurite.url("input") in written[len(events)]
    assert not [text for text in written for key in azurite.keys.values() if key in text]
