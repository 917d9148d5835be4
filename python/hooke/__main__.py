"""The `hooke` command."""

import signal
import sys

from . import _core


def main() -> None:
    # Python's own handler only sets a flag, which nothing would read.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_core.command(["hooke", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
