"""A build: the code that a check judges, and that a pick chooses among."""

from __future__ import annotations

from . import _native as c
from ._arch import CudaVersion
from ._convert import (
    argument,
    decode,
    encode,
    fill,
    flag,
    path_list,
    several,
    spelling,
    to_path,
    word_list,
)
from ._errors import call, invalid
from ._record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from pathlib import Path
    from typing import Any

    from ._arch import AnyVersion
    from ._convert import AnyPath, Paths, Words


class Build(Record):
    """Give `architectures` or `binary`. A pick also takes `kind`, or none of them for a CPU build.

    name           Needed only in a pick.
    architectures  "7.5;9.0+PTX;gfx1100", or a list.
    binary         A library, executable, folder, wheel or archive.
    more_binaries  Further paths of the same product.
    exclude        Patterns, as in a shell, for the files to leave out.
    follow         Judge the libraries that the files need too.
    toolkit        The CUDA version that built it. Default: read from the binary where it can be.
    kind           "cuda:12.8:7.5;8.0", "hip:gfx1100", "vulkan:1.2", "cpu:x86-64-v3" or "@PATH".
    progress       Called with the file that is being read, and how many have been. If it raises,
                   it is not called again, and the exception goes on once the work is done.
    """

    name: str | None
    architectures: tuple[str, ...] | None
    binary: Path | None
    more_binaries: tuple[Path, ...] | None
    exclude: tuple[AnyPath, ...] | None
    follow: bool
    toolkit: CudaVersion | None
    kind: str | None
    progress: Callable[[Path, int], object] | None

    def __init__(
        self,
        name: str | None = None,
        *,
        architectures: Words | None = None,
        binary: AnyPath | None = None,
        more_binaries: Paths | None = None,
        exclude: Paths | None = None,
        follow: bool = False,
        toolkit: AnyVersion | None = None,
        kind: str | None = None,
        progress: Callable[[Path, int], object] | None = None,
    ) -> None:
        def given(name: str, convert: Callable[[Any], object], value: object) -> object:
            return None if value is None else argument(name, convert, value)

        if progress is not None and not callable(progress):
            raise TypeError(f"progress: expected a function, not {progress!r}")
        vars(self).update(
            name=name,
            architectures=given("architectures", _strings, architectures),
            binary=given("binary", _path, binary),
            more_binaries=given("more_binaries", _paths, more_binaries),
            exclude=given("exclude", several, exclude),
            follow=bool(argument("follow", flag, follow)),
            toolkit=given("toolkit", CudaVersion, toolkit),
            kind=kind,
            progress=progress,
        )


def _strings(words: Words) -> tuple[str, ...]:
    return tuple(decode(spelling(word)) for word in several(words))


def _path(path: AnyPath) -> Path:
    if not (raw := encode(path)):
        raise invalid("the path is empty")  # Path would make it the working directory
    return to_path(raw)


def _paths(paths: Paths) -> tuple[Path, ...]:
    return tuple(map(_path, several(paths)))


_CONVERTERS: dict[str, Callable[[Any], object]] = {
    "name": encode,
    "architectures": word_list,
    "binary": encode,
    "more_binaries": path_list,
    "exclude": path_list,
    "follow": flag,
    "toolkit": CudaVersion._number,
    "kind": encode,
}


class RawBuilds:
    """The array that the library reads, and what its progress functions have raised."""

    def __init__(self, builds: Build | Iterable[Build]) -> None:
        self._raised: list[BaseException] = []
        self._structs = [self._struct(build) for build in several(builds)]
        self.count = len(self._structs)
        self.array = (c.accel_build * self.count)(*self._structs)

    def _struct(self, build: Build) -> c.accel_build:
        if not isinstance(build, Build):
            raise TypeError(f"expected an accel.Build, not {build!r}")
        fields = {name: getattr(build, name) for name in _CONVERTERS}
        raw = fill(c.accel_build(), _CONVERTERS, fields)
        if build.progress is not None:
            raw.progress = c.accel_progress(_guarded(build.progress, self._raised))
        return raw

    def call(self, function: Callable[..., int], *arguments: object) -> None:
        try:
            call(function, *arguments)
        finally:
            if self._raised:
                raise self._raised.pop()


def _guarded(
    progress: Callable[[Path, int], object], raised: list[BaseException]
) -> Callable[[object, bytes, int], None]:
    def report(context: object, path: bytes, files_read: int) -> None:
        try:
            if not raised:
                progress(to_path(path), files_read)
        except BaseException as error:  # noqa: BLE001 (ctypes would print it, and carry on)
            raised.append(error)

    return report
