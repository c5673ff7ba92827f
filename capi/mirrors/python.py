"""The Python package's ctypes declarations and enumerations, laid out as ruff lays them out."""

import re
from collections.abc import Iterator

from header import Function, Header, Type
from spelling import NOTICE, camel_case, wrap

WIDTH = 100

# The type of a result in Python. The others are integers.
RESULTS = {
    "None": "None",
    "c_bool": "bool",
    "c_char_p": "bytes | None",
    "c_double": "float",
    "c_void_p": "int | None",
}


def declarations(header: Header) -> Iterator[str]:
    body = list(_declarations(header))
    used = set(re.findall(r"\b(?:c_\w+|POINTER|CFUNCTYPE)\b", "\n".join(body)))
    yield f"# {NOTICE}"
    yield '"""accel.h for ctypes, name for name. The header documents it."""'
    yield from ("", "from __future__ import annotations", "")
    yield from ("from ctypes import (", *(f"    {name}," for name in sorted(used)), ")")
    yield from ("", "from ._library import Function, Struct", "")
    yield from ("TYPE_CHECKING = False", "if TYPE_CHECKING:")
    yield from ("    from collections.abc import Callable", "")
    yield from body


def enumerations(header: Header) -> Iterator[str]:
    yield f"# {NOTICE}"
    yield '"""The enumerations. Their names and parsing are the library\'s."""'
    yield from ("", "from . import _native as c", "from ._enumeration import Enumeration, Member")
    for each in header.named_enumerations:
        yield from ("", "", f"class {camel_case(each.word)}(Enumeration):")
        yield from _docstring(each.comment)
        yield from ("", "    __slots__ = ()", f"    _tag = c.{each.tag}", "")
        for member in each.members:
            yield from wrap(member.comment, "    #: ")
            yield f"    {member.word.upper()} = Member({member.value})"


def _docstring(text: str) -> list[str]:
    lines = [line.replace("       ", "    ", 1) for line in wrap(f'"""{text}', " " * 7)]
    return [*lines[:-1], f'{lines[-1]}"""']


def _declarations(header: Header) -> Iterator[str]:
    yield from (f"{macro.name} = {macro.value:_}" for macro in header.macros)
    yield from (f"{tag.name} = {tag.value}" for tag in header.tags)
    yield ""
    for callback in header.callbacks:
        types = [_type(header, parameter.type) for parameter in callback.parameters]
        yield from _call(f"{callback.name} = CFUNCTYPE", ["None", *types])
    for struct in header.structs:
        yield from ("", "", f"class {struct.name}(Struct):", "    __slots__ = ()")
        yield "    _fields_ = ("
        yield from (
            f'        ("{each.name}", {_type(header, each.type)}),' for each in struct.fields
        )
        yield "    )"
    yield from ("", "")
    for function in header.functions:
        yield from _function(header, function)


def _function(header: Header, function: Function) -> list[str]:
    result = _type(header, function.result)
    parameters = [_type(header, parameter.type) for parameter in function.parameters]
    start = f"{function.name}: Callable[..., {RESULTS.get(result, 'int')}] = Function"
    return _call(start, [f'"{function.name}"', result, *parameters])


def _call(start: str, arguments: list[str]) -> list[str]:
    joined = ", ".join(arguments)
    if len(line := f"{start}({joined})") <= WIDTH:
        return [line]
    if len(line := f"    {joined}") <= WIDTH:
        return [f"{start}(", line, ")"]
    return [f"{start}(", *(f"    {argument}," for argument in arguments), ")"]


def _type(header: Header, c: Type) -> str:
    pointers = len(c.pointers)
    if c.name == "char" and c.pointers[:1] == (True,):
        text, pointers = "c_char_p", pointers - 1
    # A string that the caller frees must stay an address, as a handle does.
    elif pointers and c.name in ("void", "char", *header.handles):
        text, pointers = "c_void_p", pointers - 1
    elif any(c.name == each.name for each in header.enumerations):
        text = "c_int32"
    elif c.name.startswith("accel_"):
        text = c.name
    else:
        text = {"void": "None", "size_t": "c_size_t"}.get(c.name, f"c_{c.name.removesuffix('_t')}")
    text = "POINTER(" * pointers + text + ")" * pointers
    return f"{text} * {c.length}" if c.length else text
