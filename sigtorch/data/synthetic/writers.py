"""A collection of synthetic writers and their forgers."""

import numpy as np

from sigtorch.data.samples import Sample
from sigtorch.data.synthetic.handwriting import Hand

FORGERS = 3


def synthetic_writer(number: int, genuine: int, forged: int = 0, seed: int = 0) -> list[Sample]:
    """One writer's signatures: the genuine ones, then skilled forgeries by several hands."""
    rng = np.random.default_rng([seed, number])
    hand, writer = Hand.invent(rng), f"{number:03}"
    forgers = [hand.imitate(rng) for _ in range(FORGERS)]
    signers = [hand] * genuine + [forgers[index % FORGERS] for index in range(forged)]
    return [
        Sample(
            f"{writer}/{'genuine' if signer is hand else 'forged'}/{index:02}.png",
            signer.sign(rng),
            writer,
            signer is not hand,
            collection="synthetic",
        )
        for index, signer in enumerate(signers)
    ]


def synthetic_samples(writers: int, genuine: int, forged: int, seed: int = 0) -> list[Sample]:
    return [s for number in range(writers) for s in synthetic_writer(number, genuine, forged, seed)]
