import subprocess
import sys

import pytest
from pydantic import ValidationError

from lake_pipeline.storage import Account

URL = "https://mylake.blob.core.windows.net"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"account_url": f"{URL}?sv=1&sig=SECRET", "sas_env": "SAS"}, "no query or credentials"),
        ({"account_url": "AccountName=a;AccountKey=SECRET", "key_env": "KEY"}, "no query or credentials"),
        ({"account_url": URL, "key_env": "SECRET+abc=="}, "not the secret itself"),
        ({"account_url": URL, "key": "SECRET"}, "Extra inputs"),
        ({"account_url": URL}, "exactly one of"),
        ({"account_url": URL, "key_env": "KEY", "identity": True}, "exactly one of"),
        ({"account_url": URL.replace("blob", "dfs"), "identity": True}, "blob endpoint"),
        ({"account_url": URL.replace("https", "http"), "key_env": "KEY"}, "https://"),
        ({"account_url": f"{URL}/orders", "key_env": "KEY"}, "without a container"),
        ({"account_url": URL, "key_env": "KEY", "container": "My_Lake"}, "lower-case"),
    ],
)
def test_a_mistake_is_named_without_repeating_a_secret(fields, message):
    with pytest.raises(ValidationError, match=message) as failure:
        Account(**fields)
    assert "SECRET" not in str(failure.value)


def test_a_local_store_needs_neither_azure_nor_dagster(tmp_path):
    code = (
        "import pathlib, sys; from lake_pipeline.storage import open_store\n"
        "open_store(pathlib.Path(sys.argv[1]), None).put({'a': b''})\n"
        "print(sorted({'azure.core', 'dagster'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True) == "[]\n"
