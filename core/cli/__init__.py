"""The `headscope` command. Tables go to standard output as CSV; progress and notes go to standard error."""

import io
import os
import sys
from collections.abc import Sequence

from .. import collector
from ..errors import HeadscopeError, explained
from ..progress import note
from .parser import parser


def main(argv: Sequence[str] | None = None) -> int:
    collector.relax()
    arguments = vars(parser().parse_args((sys.argv[1:] if argv is None else argv) or ["serve"]))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        # Only the options that were typed are passed on, so that defaults are stated once, in the API.
        arguments.pop("run")(**{name: value for name, value in arguments.items() if value is not None})
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has had enough, as with `| head`. Python would complain again when it closes the stream.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (HeadscopeError, OSError) as error:
        note(f"headscope: {explained(error)}")
        return 1
    except KeyboardInterrupt:
        note("\nStopped. Finished work is kept; the same command resumes it.")
        return 130
    return 0
