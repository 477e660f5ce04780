"""Bound the images that are decoded at once, and so the service's memory."""

import asyncio
from collections.abc import AsyncIterator

from fastapi import Depends, HTTPException, Request

from sigtorch.parallel import CORES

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
