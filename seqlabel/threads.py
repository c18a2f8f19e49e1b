"""Iterators that do their work on other threads and keep their order."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import cache
from itertools import takewhile
from queue import Queue
from threading import Thread
from typing import TypeVar

from seqlabel.runtime import get_thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def _get_pool(thread_count: int, process_id: int) -> ThreadPoolExecutor:
    """A forked process inherits no threads, so the pool is keyed by `process_id`."""
    return ThreadPoolExecutor(thread_count, "seqlabel")


def _run_inline(function: Callable[[Item], Result], item: Item) -> Future[Result]:
    future: Future[Result] = Future()
    try:
        future.set_result(function(item))
    except Exception as error:  # raised again when its result is due
        future.set_exception(error)
    return future


def map_parallel(
    function: Callable[[Item], Result], items: Sequence[Item]
) -> Generator[Result, None, None]:
    """Yield `function(item)` in order, computed on threads with a bounded number of pending results.

    The calling thread steals queued items while it waits, which avoids a wake-up for each result.
    """
    thread_count = get_thread_count()
    if thread_count == 1 or len(items) == 1:
        yield from map(function, items)
        return
    pool = _get_pool(thread_count - 1, os.getpid())
    pending: dict[int, Future[Result]] = {}
    try:
        for due in range(len(items)):
            for index in range(due + len(pending), min(due + 2 * thread_count + 1, len(items))):
                pending[index] = pool.submit(function, items[index])
            for index, future in pending.items():
                if not pending[due].done() and future.cancel():
                    pending[index] = _run_inline(function, items[index])
            yield pending.pop(due).result()
    finally:
        wait([future for future in pending.values() if not future.cancel()])


def prefetch_items(items: Iterator[Item], depth: int) -> Generator[Item, None, None]:
    """Yield `items`, of which another thread produces up to `depth` in advance. All must be truthy."""
    if get_thread_count() == 1:
        yield from items
        return
    producer = ThreadPoolExecutor(1, "seqlabel-reader")
    try:
        pending = deque(producer.submit(next, items, None) for _ in range(depth))
        while item := pending.popleft().result():
            pending.append(producer.submit(next, items, None))
            yield item
    finally:
        producer.shutdown(cancel_futures=True)


def broadcast_items(
    items: Iterable[Item], consumers: Sequence[Callable[[Iterator[Item]], None]]
) -> None:
    """Pass all `items` to each of `consumers` in one pass, with at most two items in memory for each.

    Each consumer runs on its own thread. The first failure, of theirs or of `items`, stops all.
    """
    if len(consumers) == 1:
        consumers[0](iter(items))
        return
    queues: list[Queue[tuple[Item] | None]] = [Queue(1) for _ in consumers]
    errors: list[BaseException] = []

    def run_consumer(index: int) -> None:
        own_items = (entry[0] for entry in iter(queues[index].get, None) if entry)
        try:
            consumers[index](own_items)
        except BaseException as error:  # raised again on the calling thread
            errors.append(error)
        deque(own_items, 0)  # so that the producer never blocks

    threads = [
        Thread(target=copy_context().run, args=(run_consumer, index), daemon=True)
        for index in range(len(consumers))
    ]
    for thread in threads:
        thread.start()
    try:
        for item in takewhile(lambda _: not errors, items):
            for queue in queues:
                queue.put((item,))
    finally:
        for queue, thread in zip(queues, threads, strict=True):
            queue.put(None)
            thread.join()
    if errors:
        raise errors[0]
