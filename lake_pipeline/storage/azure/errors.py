"""The SDK's failures in our words. Its own exceptions and logs can hold a SAS, so none gets past here."""

import logging
import re
from collections.abc import Callable
from typing import TypeVar

from azure.core.exceptions import HttpResponseError, ServiceRequestError, ServiceResponseError

from lake_pipeline.storage.store import FileChanged, FileProblem, StorageError

Result = TypeVar("Result")

MISSING = frozenset(("BlobNotFound", "ContainerNotFound"))  # a bare 404 may come from a proxy, and proves nothing
CHANGED = "ConditionNotMet"
LEASED = "LeaseIdMissing"
NO_PERMISSION = "AuthorizationPermissionMismatch"

_MEANINGS = {
    "AuthenticationFailed": "the key or SAS is wrong or has expired, or this machine's clock is off",
    "AuthorizationFailure": "the key or SAS does not allow this, or the account's firewall keeps this machine out",
    NO_PERMISSION: "the role or SAS lacks a permission",
    "BlobArchived": "it is offline in the archive tier; move it to the hot, cool or cold tier",
    "BlobBeingRehydrated": "it is offline until it is back from the archive tier",
    "BlobImmutableDueToLegalHold": "it is under a legal hold",
    "BlobImmutableDueToPolicy": "a retention policy protects it",
    "KeyBasedAuthenticationNotPermitted": "the account takes no keys; use identity: true",
    LEASED: "another program holds a lease on it",
    "SnapshotsPresent": "it has snapshots; delete them",
}
_SIGNATURE = re.compile(r"(?<=sig=)[^&\s'\"]+")


class Refused(StorageError):
    """The account answered with an error."""

    def __init__(self, message: str, status: int = 0, code: str = "", reason: str = "") -> None:
        super().__init__(message)
        self.status, self.code, self.reason = status, code, reason

    def of_one_file(self, action: str) -> FileProblem:
        """This as one file's problem. Raises it if it is the whole store's."""
        if self.code in MISSING:
            return FileChanged("the file is gone")
        if self.code == CHANGED:
            return FileChanged("the file has changed since it was listed")
        if self.code == NO_PERMISSION or (self.code and self.status in (400, 409, 412)):
            return FileProblem(f"the blob cannot be {action}: {self.reason}")
        raise self


def guarded(place: str, call: Callable[[], Result]) -> Result:
    """The result of a call to the SDK, or a StorageError about `place`."""
    try:
        return call()
    except StorageError:
        raise
    except Exception as error:
        failure = _in_our_words(place, error)
    raise failure  # outside the handler, or the SDK's exception would be its context


def _in_our_words(place: str, error: Exception) -> StorageError:
    if isinstance(error, HttpResponseError) and error.response is not None and (error.status_code or 0) >= 300:
        status = error.status_code or 0
        code = getattr(error, "error_code", None) or ""
        code = getattr(code, "value", code)
        reason = f"{_MEANINGS.get(code, 'the request was refused')} (HTTP {status} {code}".rstrip() + ")"
        return Refused(f"cannot use {place}: {reason}", status, code, reason)
    verb = "reach" if isinstance(error, ServiceRequestError | ServiceResponseError) else "use"
    return StorageError(f"cannot {verb} {place}: {_without_signature(str(_first_cause(error)))}")


def _first_cause(error: BaseException) -> BaseException:
    """The system's own error, such as a refused connection, if the libraries have wrapped one."""
    cause: BaseException | None = error
    while cause := cause and (cause.__cause__ or cause.__context__):
        if isinstance(cause, OSError):
            error = cause
    return error


def _without_signature(text: str) -> str:
    return _SIGNATURE.sub("REDACTED", text)


def _redact(record: logging.LogRecord) -> bool:
    record.msg, record.args = _without_signature(record.getMessage()), ()
    return True


# These log whole addresses. The SDK's own loggers hide the query.
for _name in ("urllib3.connectionpool", "urllib3.connection", "urllib3.util.retry"):
    logging.getLogger(_name).addFilter(_redact)
