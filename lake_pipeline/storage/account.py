"""An Azure storage account as lake.yaml names it."""

import re
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

CONTAINER_NAME = re.compile(r"(?=.{3,63}$)[a-z0-9]+(-[a-z0-9]+)*")


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,79}", name):
        raise ValueError("must be the name of an environment variable, not the secret itself")
    return name


VariableName = Annotated[str, AfterValidator(_variable_name)]


class Account(BaseModel):
    """Where an account is and how to sign in to it. Secrets stay in the environment."""

    # A secret pasted into the wrong field must not come back in the error.
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    account_url: str = Field(description="The blob endpoint, such as https://mylake.blob.core.windows.net.")
    key_env: VariableName | None = Field(None, description="The environment variable that holds the account key.")
    sas_env: VariableName | None = Field(None, description="The environment variable that holds a SAS token.")
    identity: bool = Field(False, description="Sign in with Entra ID, such as a managed identity or `az login`.")
    container: str = Field("lake", description="The lake's container. Input and archive have one for each feed.")

    @field_validator("account_url")
    @classmethod
    def _bare_endpoint(cls, url: str) -> str:
        if re.search(r"[?#@;=&\s]", url):
            raise ValueError("must have no query or credentials in it; name the secret with sas_env or key_env")
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("must look like https://mylake.blob.core.windows.net")
        if ".dfs.core." in parts.hostname:
            raise ValueError("must be the blob endpoint: write .blob. in place of .dfs.")
        if ".blob.core." in parts.hostname and parts.path.strip("/"):
            raise ValueError("must end after the host name, without a container")
        if ".blob.core." in parts.hostname and parts.scheme != "https":
            raise ValueError("must start with https://, or files and tokens would travel unencrypted")
        return url.rstrip("/")

    @field_validator("container")
    @classmethod
    def _container_name(cls, name: str) -> str:
        if not CONTAINER_NAME.fullmatch(name):
            raise ValueError("must be 3 to 63 lower-case letters, digits and single hyphens")
        return name

    @model_validator(mode="after")
    def _one_way_to_sign_in(self) -> Self:
        if sum(map(bool, (self.key_env, self.sas_env, self.identity))) != 1:
            raise ValueError("needs exactly one of key_env, sas_env and identity: true")
        return self
