"""The rule search of RULES3-EXT, on quantised examples.

A set of conditions is a bit mask over attributes. It occurs in one class only unless it is a
subset of the attributes on which some example of another class agrees.
"""

import functools
import itertools

import numpy as np

from sigtorch.compiling import compiled

ANY = -1  # a rule puts no condition on this attribute
SEARCHED = 15  # attributes searched for each rule, in all their 32,768 subsets
# For each of a word's six index bits, the positions at which that bit is set.
WITH_BIT = np.array(
    [sum(1 << place for place in range(64) if place >> bit & 1) for bit in range(6)], np.uint64
)


def induce(
    levels: np.ndarray, classes: np.ndarray, min_conditions: int, first: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Rules (a level or ANY for each attribute) and their classes.

    They cover all examples, or only the `first` ones. Repeated examples count once.
    """
    examples = np.column_stack([levels, classes])
    distinct = np.sort(np.unique(examples, axis=0, return_index=True)[1])
    columns, classes = np.ascontiguousarray(levels[distinct].T, np.int8), classes[distinct]
    uncovered = distinct < (first or len(examples))
    subsets, starts = _subsets(min(len(columns), SEARCHED))
    rules, seeds = _cover(
        columns, classes, uncovered, min(min_conditions, len(columns)), subsets, starts
    )
    return rules[seeds], classes[seeds]


@functools.cache
def _subsets(count: int) -> tuple[np.ndarray, np.ndarray]:
    """All subsets, by size and then in attribute order, and where each size starts."""
    bits = [1 << attribute for attribute in range(count)]
    by_size = [list(map(sum, itertools.combinations(bits, size))) for size in range(count + 1)]
    return np.concatenate(by_size).astype(np.uint16), np.cumsum([0, *map(len, by_size)])


@compiled
def _cover(
    columns: np.ndarray,
    classes: np.ndarray,
    uncovered: np.ndarray,
    least: int,
    subsets: np.ndarray,
    starts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    attributes, count = columns.shape
    rules = np.full((count, attributes), ANY, np.int8)
    seeds = np.zeros(count, np.bool_)
    for seed in range(count):
        if not uncovered[seed]:
            continue
        rivals = classes != classes[seed]
        friends = uncovered & ~rivals
        fixed, searched = _prune(columns, seed, friends, rivals, least)
        passing = _agreement(columns, seed, fixed, False) == 0
        agreed = _agreement(columns, seed, searched, True)
        impure = _all_subsets(agreed[rivals & passing])
        best = _best(subsets, starts[least - len(fixed) :], impure, agreed[friends & passing])
        if best < 0:
            conditions = np.arange(attributes)
        else:
            conditions = np.append(fixed, searched[best >> np.arange(len(searched)) & 1 == 1])
        rules[seed, conditions], seeds[seed] = columns[conditions, seed], True
        uncovered &= rivals | (_agreement(columns, seed, conditions, False) != 0)
    return rules, seeds


@compiled
def _agreement(columns: np.ndarray, seed: int, attributes: np.ndarray, same: bool) -> np.ndarray:
    """For each example, a bit for each attribute on which it equals (or differs from) the seed."""
    bits = np.zeros(columns.shape[1], np.uint16)
    for place, attribute in enumerate(attributes):
        column, level = columns[attribute], columns[attribute, seed]
        bit = np.uint16(1 << min(place, SEARCHED))
        for example in range(len(column)):
            bits[example] |= bit * ((column[example] == level) == same)
    return bits


@compiled
def _prune(
    columns: np.ndarray, seed: int, friends: np.ndarray, rivals: np.ndarray, least: int
) -> tuple[np.ndarray, np.ndarray]:
    """The attributes taken without search, and those searched: the most telling ones."""
    attributes = len(columns)
    if attributes <= SEARCHED:
        return np.arange(0), np.arange(attributes)
    weights = friends / friends.sum() - rivals / max(rivals.sum(), 1)
    merit = np.zeros(attributes)
    for attribute, column in enumerate(columns):
        for example in range(len(column)):
            merit[attribute] += weights[example] * (column[example] == column[seed])
    ranked = np.argsort(-merit, kind="mergesort")
    fixed = min(max(0, least - SEARCHED // 2), attributes - SEARCHED)
    return ranked[:fixed].copy(), np.sort(ranked[fixed : fixed + SEARCHED])


@compiled
def _all_subsets(sets: np.ndarray) -> np.ndarray:
    """A table with one bit per subset: whether it lies within any of `sets`."""
    table = np.zeros(1 << SEARCHED - 6, np.uint64)
    for members in sets:
        table[members >> 6] |= np.uint64(1) << np.uint64(members & 63)
    for bit in range(6):
        table |= (table & WITH_BIT[bit]) >> np.uint64(1 << bit)
    for bit in range(SEARCHED - 6):
        for word in range(len(table)):
            table[word] |= table[word | 1 << bit]
    return table


@compiled
def _best(subsets: np.ndarray, starts: np.ndarray, impure: np.ndarray, friends: np.ndarray) -> int:
    """Among the smallest pure subsets, the first that covers most friends; -1 if none is pure."""
    best, most = -1, 0
    for size in range(len(starts) - 1):
        for subset in subsets[starts[size] : starts[size + 1]]:
            if not impure[subset >> 6] >> np.uint64(subset & 63) & np.uint64(1):
                covered = 0
                for friend in friends:
                    covered += friend & subset == subset
                if covered > most:
                    best, most = subset, covered
        if most:
            break
    return best
