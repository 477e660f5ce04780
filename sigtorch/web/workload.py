"""Share the service's work among its cores, and bound it, so that its memory is bounded."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import BrokenExecutor

from fastapi import Depends, HTTPException, Request

from sigtorch.gallery.gallery import Gallery
from sigtorch.parallel import CORES, Workers, can_fork
from sigtorch.verification.case import Case
from sigtorch.verification.verifier import Claim

log = logging.getLogger(__name__)

AT_ONCE = min(CORES, 4)
MOST_WAITING = 200  # their uploads wait on disk, and hold no thread


class Workload:
    def __init__(self) -> None:
        self.places, self.requests = asyncio.Semaphore(AT_ONCE), 0


async def _in_turn(request: Request) -> AsyncIterator[None]:
    workload: Workload = request.app.state.workload
    if workload.requests >= AT_ONCE + MOST_WAITING:
        raise HTTPException(503, "The service is busy: try again shortly.", {"Retry-After": "5"})
    workload.requests += 1
    try:
        async with workload.places:
            yield
    finally:
        workload.requests -= 1


InTurn = Depends(_in_turn)


def verify_on_processes(gallery: Gallery) -> None:
    """Threads share one interpreter, and so get little more than one core's work done."""
    if AT_ONCE < 2 or not can_fork():
        return
    here = gallery.judge
    workers = Workers(lambda arguments: here(*arguments), AT_ONCE)

    def judge(claims: Sequence[Claim], pictures: bool) -> list[Case]:
        try:
            return workers((claims, pictures))
        except BrokenExecutor:
            log.warning("A worker process was killed, so the service goes on without workers.")
            gallery.judge = here
            return here(claims, pictures)

    gallery.judge = judge
