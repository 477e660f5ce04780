"""Verify or locate the signatures of many files, on any engine."""

import functools
import json
import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched, chain
from typing import Self

from sigtorch.bulk.engines import Engine, EngineName, Job, best_device
from sigtorch.bulk.parts import Parts, part_name
from sigtorch.data.samples import Sample
from sigtorch.errors import SigtorchError
from sigtorch.gallery.encoding import rebuilt
from sigtorch.gallery.gallery import Gallery
from sigtorch.parallel import CORES, process_map
from sigtorch.verification.case import Case
from sigtorch.verification.networks import Networks
from sigtorch.verification.results import Location
from sigtorch.verification.verifier import Claim, Verifier
from sigtorch.weights import PathLike

BATCH = 16
WORTH_A_PROCESS = 50  # files


@dataclass(frozen=True)
class Weights:
    """The networks that a worker must load. Its copies must be the driver's."""

    networks: Networks
    digests: tuple[str, ...]

    @classmethod
    def of(cls, networks: Networks) -> Weights:
        absolute = networks.absolute()
        return cls(absolute, tuple(_verifier(absolute).method.digests.values()))

    def verifier(self, device: str) -> Verifier:
        verifier = _verifier(self.networks.on(device))
        if tuple(verifier.method.digests.values()) != self.digests:
            raise SigtorchError(
                "A worker has other weights: give each the same sigtorch and files."
            )
        return verifier


_verifier = functools.lru_cache(2)(Networks.verifier)


def _verify(weights: Weights, evidence: bool, claims: list[Claim], device: str) -> list[Case]:
    return weights.verifier(device).verify_claims(claims, evidence)


def _locate(weights: Weights, samples: list[Sample], device: str) -> list[Location]:
    return [Location.of(sample, weights.verifier(device).finder) for sample in samples]


def _as_json(job: Job, batch: list, device: str) -> bytes:
    return json.dumps(job(batch, device), default=vars).encode()


@dataclass(frozen=True)
class Run:
    """One command's work. Its parts go when its block ends without an error."""

    weights: Weights
    engine: Engine
    parts: Parts | None

    @classmethod
    def of(
        cls, networks: Networks, engine: EngineName, address: str | None, *inputs: PathLike | None
    ) -> Run:
        """It can resume if it has `inputs` to know it by: a table or folder, and any gallery."""
        chosen = Engine(engine, address, networks.device)
        weights = Weights.of(
            networks.on("cpu" if engine == "ray" else best_device(networks.device))
        )
        paths = [os.path.abspath(path) for path in inputs if path]
        return cls(weights, chosen, Parts.in_cache(*paths) if all(inputs) else None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self.parts and not error:
            self.parts.discard()

    def verify(self, path: PathLike, samples: Sequence[Sample], evidence: bool) -> Iterator[Case]:
        """Each batch travels with its writers' references, so workers never open the gallery."""
        gallery = Gallery(path, **vars(self.weights.networks))

        def named(batch: list[Sample]) -> tuple[str, list[Claim]]:
            claims = gallery.claims(batch, evidence)
            signers = [(str(c.problem), [one.fingerprint for one in c.signers]) for c in claims]
            return part_name((self.weights.digests, signers), batch), claims

        # Pictures of signatures are kept in the gallery alone, where they can be erased.
        run = replace(self, parts=None) if evidence else self
        return run._map(Case, functools.partial(_verify, self.weights, evidence), named, samples)

    def locate(self, samples: Sequence[Sample]) -> Iterator[Location]:
        def named(batch: list[Sample]) -> tuple[str, list[Sample]]:
            return part_name(self.weights.digests, batch), batch

        return self._map(Location, functools.partial(_locate, self.weights), named, samples)

    def _map(self, kind: type, job: Job, named: Callable, samples: Sequence[Sample]) -> Iterator:
        size, is_long = math.ceil(len(samples) / 4 / CORES), len(samples) >= WORTH_A_PROCESS
        batches = map(named, map(self.engine.portable, batched(samples, min(size, BATCH))))
        if not self.parts:
            return chain.from_iterable(self.engine.map(job, (one for _, one in batches), is_long))
        run = functools.partial(self.engine.map, functools.partial(_as_json, job), is_long=is_long)
        results = self.parts.resumed(batches, run)
        return (rebuilt(kind, one) for result in results for one in json.loads(result))


def identify(
    path: PathLike, networks: Networks, samples: Sequence[Sample], evidence: bool
) -> Iterator[Case]:
    gallery = Gallery(path, **vars(networks))
    gallery.index()  # read once, and shared by the workers
    workers = CORES if len(samples) >= WORTH_A_PROCESS else 1
    return process_map(lambda sample: gallery.identify_sample(sample, evidence), samples, workers)
