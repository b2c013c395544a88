"""The entry point, and the one place where an outcome becomes an exit code."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from catoni_cli.cli.messages import tell
from catoni_cli.numerics import typed


def run(arguments: Sequence[str]) -> int:
    try:
        code = _invoke(list(arguments))
        sys.stdout.flush()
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


def _invoke(arguments: list[str]) -> int:
    import typer

    from catoni_cli.cli.app import build_app
    from catoni_cli.cli.options.flag import Refusal
    from catoni_cli.errors import InputError

    command = typer.main.get_command(build_app(*arguments[:1]))
    try:
        return int(command.main(arguments, "catoni", standalone_mode=False) or 0)
    except (Refusal, InputError) as error:
        return _complain(error.message, 2)
    except typer.TyperException as error:
        return _complain(f"{error.format_message().rstrip('.')}; see --help", 2)
    finally:
        typed.forget()


def _complain(message: str, code: int) -> int:
    tell(message)
    return code


def _terminated(number: int, frame: object) -> NoReturn:
    """Unwind, so that half-written files are removed on the way out."""
    raise SystemExit(128 + number)


def _handle_signals() -> None:
    if sys.platform == "win32":
        return
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _terminated)


def main() -> None:
    # Our matrices are small, and starting OpenBLAS's threads costs more than most commands do.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.pop("MPLBACKEND", None)  # Jupyter sets one that exists only inside it
    gc.set_threshold(200_000)  # importing makes many objects and no garbage
    bytes(16 << 20)  # once glibc has freed this much, it reuses smaller buffers
    _handle_signals()
    try:
        code = (
            run(sys.argv[1:])
            if sys.stdout
            else _complain("standard output is closed; redirect it instead", 2)
        )
    except SystemExit as stop:
        code = stop.code if isinstance(stop.code, int) else 0
    with suppress(OSError, AttributeError):
        sys.stdout.flush()
    # Everything is written, and tearing down NumPy and PyArrow would only add time.
    os._exit(code)


if __name__ == "__main__":
    main()
