"""The `accel` command: it hands over to the executable in this package's folder."""

from __future__ import annotations

import os
import signal
import sys

from ._library import FOLDER

if sys.platform == "win32":

    def _run(arguments: list[str]) -> int:
        import subprocess

        # The command gets these from the console too, and decides what they mean.
        for number in (signal.SIGINT, signal.SIGBREAK):
            signal.signal(number, lambda *_: None)
        status = subprocess.call([os.path.join(FOLDER, "accel.exe"), *arguments], close_fds=False)
        return status - 2**32 if status >= 2**31 else status  # sys.exit takes a signed number

else:

    def _run(arguments: list[str]) -> int:
        # What Python's start-up changed would reach the program that `accel run` starts.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        _restore_locale()
        program = os.path.join(FOLDER, "accel")
        os.execv(program, [program, *arguments])

    def _restore_locale() -> None:
        """In the C locale Python sets LC_CTYPE. The kernel still has what we were given."""
        try:
            with open("/proc/self/environ", "rb") as file:
                entries = file.read().split(b"\0")
        except OSError:
            return
        os.environb.pop(b"LC_CTYPE", None)
        for name, _, value in (entry.partition(b"=") for entry in entries):
            if name == b"LC_CTYPE":
                os.environb[name] = value


def main() -> None:
    try:
        sys.exit(_run(sys.argv[1:]))
    except OSError as error:
        print(f"accel: cannot start the executable in {FOLDER}: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
