"""The clferry command. It is apart from the package, whose import would load OpenCL."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    tool = Path(__file__).parent / "clferry/tool/bin/clferry"
    # Python ignores these, and the checked program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(tool, ["clferry", *sys.argv[1:]])
