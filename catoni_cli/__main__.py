"""The entry point of the `catoni` command, and the place where errors become exit codes.

The code is 0 for success, 1 if a gate (a pass/fail test) is not met, 2 for bad usage or
input, and 3 for a bug. An interruption gives 128 plus the signal's number.

`main` sets up and ends the process. `run` executes one command line, and is what the
tests call.
"""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from catoni_cli.cli.outputs.messages import print_message
from catoni_cli.numerics import spellings


def run(arguments: Sequence[str]) -> int:
    """Execute a command line, given without the program's name, and return its exit code.

    Every exception is caught, since Python would exit 1 on it, and that means "gate not
    met".
    """
    try:
        code = _invoke(list(arguments))
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except OSError as error:
        return _fail(f"{error.strerror or error}; check the disk and the output", 2)
    except MemoryError:
        return _fail("out of memory; use fewer rows, columns or records", 2)
    except Exception as error:
        return _fail(
            f"internal error, please report it with this command line: {error!r}", 3
        )
    return code


def _invoke(arguments: list[str]) -> int:
    """Build and run the command, and turn bad usage or input into one line and exit code 2."""
    # Imported here so that `run` catches a Ctrl-C or a failure during the imports.
    import typer

    from catoni_cli.cli.framework.app import build_app
    from catoni_cli.cli.options.flag import Refusal
    from catoni_cli.errors import InputError

    command = typer.main.get_command(build_app(*arguments[:1]))
    try:
        return int(command.main(arguments, "catoni", standalone_mode=False) or 0)
    except (Refusal, InputError) as error:
        return _fail(error.message, 2)
    except typer.TyperException as error:
        return _fail(f"{error.format_message().rstrip('.')}; see --help", 2)
    finally:
        # How this command's numbers were spelled must not affect the next call of `run`.
        spellings.forget_spellings()


def _fail(message: str, code: int) -> int:
    """Print the message on stderr, and return the exit code."""
    print_message(message, error=True)
    return code


def _exit_on_signal(signal_number: int, frame: object) -> NoReturn:
    """Exit by an exception, so that half-written files are removed on the way out."""
    raise SystemExit(128 + signal_number)


def _install_signal_handlers() -> None:
    """End silently on a closed pipe, as Unix tools do, and clean up when told to terminate."""
    if sys.platform == "win32":
        return
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    for signal_number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(signal_number) != signal.SIG_IGN:  # as under nohup
            signal.signal(signal_number, _exit_on_signal)


def _tune_process() -> None:
    """Apply the settings that make a run cheaper. This must come before NumPy is imported.

    The savings are CPU time on two cores, where a short calculation takes about 85 ms.
    """
    # Our matrices are too small to need OpenBLAS's threads, which cost about 40 ms.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing makes many objects and little garbage. Collecting less often saves about
    # 7 ms.
    gc.set_threshold(200_000)
    # Allocate and free 16 MiB. glibc then reuses smaller buffers, instead of asking the
    # kernel for fresh pages each time. That saves about a tenth on a long stream or on
    # thousands of groups, and nothing on a short run.
    bytes(16 << 20)


def main() -> None:
    """Run the command line of this process, and end the process with its exit code."""
    _tune_process()
    # Jupyter names a Matplotlib backend that exists only inside Jupyter.
    os.environ.pop("MPLBACKEND", None)
    _install_signal_handlers()
    try:
        code = (
            run(sys.argv[1:])
            if sys.stdout
            else _fail("standard output is closed; redirect it instead", 2)
        )
    except SystemExit as stop:
        code = stop.code if isinstance(stop.code, int) else 0
    with suppress(OSError, AttributeError):
        sys.stdout.flush()
    # Everything is written, so skip the interpreter's teardown, which takes about 15 ms.
    os._exit(code)


if __name__ == "__main__":
    main()
