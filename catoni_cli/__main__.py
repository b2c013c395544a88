"""The entry point, and the one place where an outcome becomes an exit code."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

from catoni_cli.commands.messages import tell
from catoni_cli.errors import InputError


def run(arguments: Sequence[str]) -> int:
    try:
        from catoni_cli.commands.app import invoke

        code = invoke(list(arguments))
        sys.stdout.flush()
    except InputError as error:
        return _complain(str(error), 2)
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        return _complain(f"{error.strerror or error}; check the disk and the output", 2)
    except MemoryError:
        return _complain("out of memory; use fewer rows, columns or records", 2)
    except Exception as error:
        return _complain(
            f"internal error, please report it with this command line: {error!r}", 3
        )
    return code


def _complain(message: str, code: int) -> int:
    tell(message)
    return code


def main() -> None:
    # Our matrices are small, and starting OpenBLAS's threads costs more than most commands do.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # importing makes many objects and no garbage
    bytes(
        16 << 20
    )  # once glibc has freed this much, it reuses smaller buffers instead of unmapping them
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    code = (
        run(sys.argv[1:])
        if sys.stdout
        else _complain("standard output is closed; redirect it instead", 2)
    )
    with suppress(OSError, AttributeError):
        sys.stdout.flush()
    os._exit(
        code
    )  # everything is written; tearing down NumPy and PyArrow would only add time


if __name__ == "__main__":
    main()
