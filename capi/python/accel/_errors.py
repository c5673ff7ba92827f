"""Turns the library's errors into exceptions."""

from __future__ import annotations

from . import _native as c
from ._library import Owned

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ._enums import Status


class Error(Exception):
    """A call failed. `str(error)` names the cause, and `code` is a stable name for it.

    The code is the name of the `status`, such as "not-found". From `require` it is a finding's or
    a candidate's code, such as "cuda-driver-missing".
    """

    __module__ = "accel"

    def __init__(self, message: str, code: str, status: Status) -> None:
        super().__init__(message, code, status)
        self.message = message
        self.code = code
        self.status = status

    def __str__(self) -> str:
        return self.message


class InvalidArgumentError(Error, ValueError):
    """The call cannot be right on any machine."""

    __module__ = "accel"


class NotFoundError(Error, LookupError):
    """The question is good, but this system has no such device."""

    __module__ = "accel"


def readable(raw: bytes | None) -> str:
    """Bytes that are not UTF-8 become escapes, so that the text can always be printed."""
    return (raw or b"").decode("utf-8", "backslashreplace")


def failure(status: int, message: str, code: str = "") -> Error:
    from ._enums import Status  # which parses through this module

    name = Status._of(status)
    kinds: dict[str, type[Error]] = {
        Status.INVALID_ARGUMENT: InvalidArgumentError,
        Status.NOT_FOUND: NotFoundError,
    }
    return kinds.get(name, Error)(message or str(name), code or str(name), name)


def invalid(message: str) -> Error:
    from ._enums import Status

    return failure(Status.INVALID_ARGUMENT.value, message)


def call(function: Callable[..., int], *arguments: object) -> None:
    """Calls a function whose last parameter is the error."""
    error = Owned(c.accel_error_free)
    if status := function(*arguments, error):
        message, code = c.accel_error_message(error), c.accel_error_code(error)
        raise failure(status, readable(message), readable(code))
