"""Parse the next few parts of a file on other cores while the current one is being used.

Threads are enough for this, because PyArrow releases the GIL while it works.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_THREADS = 4


def map_in_threads(
    work: Callable[[Item], Result], items: Iterator[Item]
) -> Iterator[tuple[Item, Result]]:
    """Yield each item with `work(item)`, in the order of the items.

    Unlike `Executor.map`, this takes only a few items ahead, so memory stays bounded.
    """
    # Imported late to save start-up time: a small text file needs no threads.
    from concurrent.futures import Future, ThreadPoolExecutor

    threads = min(os.cpu_count() or 1, _MAX_THREADS)
    pending = deque[tuple[Item, Future[Result]]]()
    with ThreadPoolExecutor(threads) as executor:
        for item in items:
            pending.append((item, executor.submit(work, item)))
            if len(pending) > threads + 1:
                # No variable holds the oldest item, so the caller can free its memory.
                yield pending[0][0], pending.popleft()[1].result()
        for item, future in pending:
            yield item, future.result()
