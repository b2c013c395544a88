"""Run the searches of many plans side by side, so that their intervals are solved in batches.

A search for a sample size asks for one confidence interval at a time, and solving one costs
little less than solving fifty. So each search runs in a thread of its own, and waits whenever it
needs an interval. Once all are waiting, their samples are solved as one batch. A batch is thus
the same in every run, however the threads are scheduled.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Thread
from typing import Any, NamedTuple, TypeVar

from catoni_cli.analysis.planning.design import LimitSolver, solve_alone
from catoni_cli.intervals.means.gaffke import Gaffke
from catoni_cli.intervals.method import ConfidenceLimits, Method
from catoni_cli.intervals.sample import Samples
from catoni_cli.model.assumptions import Assumptions
from catoni_cli.model.level import Level

_MAX_THREADS = 64

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Request(NamedTuple):
    """One search's request for the limits of one sample."""

    position: int  # of the search, among those that run together
    method: Gaffke
    sample: Samples
    level: Level
    reply: Future[ConfidenceLimits]


def map_in_lockstep(
    search: Callable[[Item, LimitSolver], Result], items: Sequence[Item]
) -> list[Result]:
    """Return `search(item, solver)` for each item, or raise the error of the first that fails."""
    results: list[Result] = []
    for start in range(0, len(items), _MAX_THREADS):
        results += _run_together(search, items[start : start + _MAX_THREADS])
    return results


def _run_together(
    search: Callable[[Item, LimitSolver], Result], items: Sequence[Item]
) -> list[Result]:
    """Start a thread for each item, and answer their requests in rounds until all have ended."""
    # In each round, every running search sends one message: a request, or None as it ends.
    messages: SimpleQueue[_Request | None] = SimpleQueue()
    outcomes: list[Future[Result]] = [Future() for _ in items]

    def run(position: int) -> None:
        def solver(method: Method[Any], data: Any, level: Level) -> ConfidenceLimits:
            if not isinstance(method, Gaffke):
                return solve_alone(method, data, level)
            request = _Request(position, method, data, level, Future())
            messages.put(request)
            return request.reply.result()

        try:
            outcomes[position].set_result(search(items[position], solver))
        except Exception as error:
            outcomes[position].set_exception(error)
        finally:
            messages.put(None)

    for position in range(len(items)):
        # A daemon that is left waiting, as after Ctrl-C, does not keep the program alive.
        Thread(target=run, args=(position,), daemon=True).start()
    running_count = len(items)
    while running_count:
        requests = list(filter(None, [messages.get() for _ in range(running_count)]))
        _answer(sorted(requests, key=lambda request: request.position))
        running_count = len(requests)
    return [outcome.result() for outcome in outcomes]


def _answer(requests: list[_Request]) -> None:
    """Solve one round's requests, in a batch for each set of assumptions and level."""
    batches: defaultdict[tuple[Assumptions, Level], list[_Request]] = defaultdict(list)
    for request in requests:
        batches[request.method.assumptions, request.level].append(request)
    for batch in batches.values():
        samples = Samples.joined([request.sample for request in batch])
        limits = batch[0].method.compute_limits(samples, batch[0].level)
        for row, request in enumerate(batch):
            request.reply.set_result(
                ConfidenceLimits(
                    limits.estimate[[row]], limits.lower[[row]], limits.upper[[row]]
                )
            )
