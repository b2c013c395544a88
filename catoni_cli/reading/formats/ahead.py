"""Parse the next few pieces on other cores while this one is converted."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def ahead(
    work: Callable[[Item], Result], items: Iterator[Item]
) -> Iterator[tuple[Item, Result]]:
    """Each item with its result, in order."""
    from concurrent.futures import Future, ThreadPoolExecutor

    workers = min(os.cpu_count() or 1, 4)
    queue = deque[tuple[Item, Future[Result]]]()
    with ThreadPoolExecutor(workers) as pool:
        for item in items:
            queue.append((item, pool.submit(work, item)))
            if len(queue) > workers + 1:
                yield queue[0][0], queue.popleft()[1].result()
        for item, future in queue:
            yield item, future.result()
