"""What lake.yaml may hold."""

import os
import re
from datetime import UTC, date, datetime
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from croniter import croniter
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    ValidationInfo,
    field_validator,
    model_validator,
)

from lake_pipeline.config.patterns import compile_date_pattern, matches
from lake_pipeline.formats.options import LakeFormat, ReadOptions
from lake_pipeline.storage import Account
from lake_pipeline.storage.account import CONTAINER_NAME, VariableName


def _shaped(regex: str, rule: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(regex, text, re.ASCII):
            raise ValueError(rule)
        return text

    return AfterValidator(check)


def _cron(text: str) -> str:
    # Dagster has neither seconds nor the nearest weekday, as in 15W.
    if len(text.split()) > 5 or re.search(r"[\dL]W|W\d", text, re.I) or not croniter.is_valid(text, strict=True):
        raise ValueError(f'{text!r} is not a cron schedule: minute, hour, day, month, weekday, as in "0 2 * * *"')
    return text


def _timezone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone; write it like Europe/Berlin") from None
    return name


def _date_pattern(pattern: str) -> str:
    compile_date_pattern(pattern)
    return pattern


def _globs(given: Any) -> Any:
    globs = given if isinstance(given, list) else [given]
    if not globs or not all(glob and isinstance(glob, str) for glob in globs):
        raise ValueError('give a pattern in quotes, as in "*.csv"')
    if any(re.search(r"\{.*,.*\}|\.\w+ *[,;|] *\*", glob) for glob in globs):
        raise ValueError('for several kinds of file give a list, as in ["*.csv", "*.xlsx"]')
    return given


def _day(given: Any) -> Any:
    if isinstance(given, int):  # pydantic would take it for seconds since 1970
        raise ValueError("write it like 2026-01-31")
    return given


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context["folder"] if info.context else Path.cwd(), os.path.expanduser(path))


def _folder(place: Any) -> Any:
    if re.search(
        r"://|\.core\.windows\.net|(AccountKey|SharedAccessSignature|UseDevelopmentStorage)=", str(place), re.I
    ):
        raise ValueError("an Azure account is written as {account_url: URL, key_env: NAME}")
    if re.search(r"(^|/)\$|\$\{", str(place)):
        raise ValueError("variables are not expanded in a folder's name; write the path out")
    return place


Name = Annotated[str, _shaped(r"[A-Za-z]\w{0,62}", "a name is a letter, then letters, digits or underscores")]
Container = Annotated[str, _shaped(r"[A-Za-z0-9][\w .-]*", "a container is one plain folder name")]
Cron = Annotated[str, AfterValidator(_cron)]
LocalPath = Annotated[Path, AfterValidator(_beside_config)]
Place = Annotated[
    Annotated[LocalPath, BeforeValidator(_folder), Tag("[folder]")] | Annotated[Account, Tag("[account]")],
    Discriminator(lambda place: "[account]" if isinstance(place, dict | Account) else "[folder]"),
]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True)


class Lookup(ReadOptions):
    path: LocalPath
    key: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _path_alone(cls, given: Any) -> Any:
        return {"path": given} if isinstance(given, str | Path) else given


class View(Section):
    spec: LocalPath
    scope: Literal["record", "document"] = "record"
    format: Literal["jsonl", "parquet", "csv", "xlsx"] = "jsonl"
    route_by: str | None = Field(None, min_length=1)
    max_routes: int = Field(1000, ge=1)
    max_document_mb: float = Field(256, gt=0, le=1e7)
    lookups: dict[str, Lookup] = {}

    @field_validator("route_by")
    @classmethod
    def _not_the_partition(cls, field: str | None) -> str | None:
        if field and field.lower() == "partition_date":
            raise ValueError("the view's folders are by partition_date already; give the field another name")
        return field


class Feed(ReadOptions):
    container: Container | None = None
    pattern: Annotated[str | list[str], BeforeValidator(_globs)] = "*"
    date_from_name: Annotated[str, AfterValidator(_date_pattern)] | None = None
    resend: Literal["keep", "replace"] = "keep"
    sensor: bool = True
    schedule: Cron = "0 2 * * *"
    expect: Cron | None = None
    settle_seconds: float = Field(2, ge=0, le=1e7)
    max_wait_minutes: float = Field(30, gt=0, le=1e7)
    lake_format: LakeFormat = "csv"
    views: Annotated[dict[Name, View], BeforeValidator(lambda views: views or {})] = {}

    @model_validator(mode="after")
    def _views_have_records(self) -> Self:
        if self.format == "raw" and self.views:
            raise ValueError("a raw feed is copied unread, so it can have no views")
        return self

    def takes(self, name: str) -> bool:
        patterns = [self.pattern] if isinstance(self.pattern, str) else self.pattern
        return any(matches(pattern, name) for pattern in patterns)

    def reading(self) -> ReadOptions:
        return ReadOptions.model_construct(**{name: getattr(self, name) for name in ReadOptions.model_fields})


class Storage(Section):
    input: Place = Path("data/input")
    archive: Place = Path("data/archive")
    lake: Place = Path("data/lake")


class Alerts(Section):
    webhook_env: VariableName


class Config(Section):
    start_date: Annotated[date, BeforeValidator(_day)]
    timezone: Annotated[str, AfterValidator(_timezone)] = "UTC"
    storage: Storage = Field(default={})  # type: ignore[assignment]  # validated, so relative to the file
    plugins: list[str] = []
    alerts: Alerts | None = None
    feeds: dict[Name, Annotated[Feed, BeforeValidator(lambda feed: feed or {})]]

    _folder: Path

    def model_post_init(self, context: Any) -> None:
        self._folder = context["folder"] if context else Path.cwd()

    @property
    def folder(self) -> Path:
        """Where lake.yaml and the plugins are."""
        return self._folder

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()

    def today(self) -> date:
        return self.day_of(datetime.now(UTC))

    def container(self, feed: str) -> str:
        return self.feeds[feed].container or feed.replace("_", "-")

    @model_validator(mode="after")
    def _starts_by_today(self) -> Self:
        if self.start_date > self.today():
            raise ValueError("start_date is in the future, so today's files would have no partition")
        return self

    @model_validator(mode="after")
    def _places_are_apart(self) -> Self:
        """Overlapping places would make the pipeline take in, and then delete, its own files."""
        places = {"storage.lake": _address(self.storage.lake, None)}
        for name in self.feeds:
            if name.lower() in ("metadata", "views"):
                raise ValueError(f"feeds.{name}: the lake has a folder of that name; call the feed something else")
            places[f"the input of {name}"] = _address(self.storage.input, self.container(name))
            places[f"the archive of {name}"] = _address(self.storage.archive, self.container(name))
        for (one, here), (other, there) in combinations(places.items(), 2):
            if here.startswith(there) or there.startswith(here):
                raise ValueError(f"{one} and {other} overlap; each needs a folder or container of its own")
        return self


def _address(place: Path | Account, container: str | None) -> str:
    if isinstance(place, Path):
        return f"{(place / (container or '')).resolve()}/"
    container = container or place.container
    if not CONTAINER_NAME.fullmatch(container):
        raise ValueError(f"Azure needs `container` to be 3 to 63 small letters, digits and hyphens, not {container!r}")
    return f"{place.account_url.rstrip('/')}/{container}/"
