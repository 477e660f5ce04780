from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sigtorch.models.rules3ext.induction import ANY, induce
from sigtorch.models.rules3ext.rules import Bins, Rules

# Aksoy and Mathkour's Table 1, as M1 to M15, one row for each of persons 1 to 9.
TABLE_1 = torch.tensor(
    [
        [416, 53, 1, 2, 3, 39, 41, 23, 24, 13, 16, 10, 9, 2, 4],
        [588, 110, 55, 54, 52, 133, 130, 39, 40, 58, 59, 26, 4, 4, 5],
        [203, 77, 465, 197, 200, 178, 180, 29, 27, 33, 36, 18, 6, 8, 2],
        [428, 268, 129, 78, 79, 146, 147, 57, 54, 68, 68, 75, 4, 3, 3],
        [5, 245, 45, 223, 220, 6, 2, 7, 5, 6, 2, 4, 1, 1, 1],
        [19, 47, 328, 124, 124, 47, 47, 8, 8, 5, 6, 9, 2, 3, 1],
        [35, 75, 80, 128, 131, 25, 25, 19, 20, 13, 13, 15, 2, 3, 1],
        [30, 597, 96, 171, 169, 40, 38, 66, 64, 17, 17, 34, 3, 2, 1],
        [283, 93, 55, 34, 32, 71, 73, 26, 22, 24, 28, 22, 5, 2, 2],
    ]
).float()
# Their Table 3, as the lowest bound and the width of each mask's bins, and each person's levels.
BINS = {
    1: (3, 205),
    2: (8, 135),
    3: (1, 93),
    4: (2, 56),
    6: (7, 37),
    8: (2, 19),
    10: (4, 21),
    12: (1, 21),
    14: (0, 2),
}
TABLE_3 = {
    1: {1: 1, 6: 0, 12: 0},
    2: {1: 2, 8: 3},
    3: {3: 3, 4: 3},
    4: {12: 4},
    5: {2: 1, 4: 4},
    7: {1: 0, 3: 1, 14: 2},
    8: {2: 3},
    9: {6: 1, 10: 1},
}


@pytest.fixture
def published():
    low, width = torch.tensor([BINS.get(mask, (0, 1)) for mask in range(1, 16)]).float().T
    conditions = [[rule.get(mask, ANY) for mask in range(1, 16)] for rule in TABLE_3.values()]
    return Rules(torch.tensor(conditions), torch.tensor(list(TABLE_3)), Bins(low, width, 6))


def test_quantising_table_1_gives_the_bounds_of_table_3():
    bins = Bins.fit(TABLE_1, 5, torch.ones(15, dtype=torch.bool))
    assert (bins.low[2] + bins.width[2] * torch.arange(1, 5)).tolist() == [94, 187, 280, 373]
    values = torch.tensor([[0], [93], [94], [465], [466], [999]]).expand(-1, 15)
    assert bins.level(values)[:, 2].tolist() == [0, 0, 1, 4, 4, 4]


def test_features_that_are_not_counts_keep_fractional_widths():
    bins = Bins.fit(torch.tensor([[0.0, 5], [1, 5]]), 4, torch.tensor([False, False]))
    assert bins.width.tolist() == [0.25, 1]


def test_rules_print_like_table_3(published):
    text = published.text(2, [f"M{mask}" for mask in range(1, 16)], "Signature 3")
    assert text == "IF 280 <= M3 < 373 AND 170 <= M4 < 226, then decision is Signature 3"


def test_partial_firing_names_seven_of_the_eight_rows_that_have_a_rule(published):
    assert (published.distance(TABLE_1) > 0).all()
    named = published.classes[published.fire(TABLE_1)].tolist()
    assert [person for person in TABLE_3 if named[person - 1] != person] == [4]


def test_an_open_bound_does_not_fire_in_full(published):
    rows = torch.zeros(2, 15)
    rows[:, 1] = torch.tensor([413, 548])
    assert (published.distance(rows)[:, 6] == 0).tolist() == [True, False]


def brute_force(levels, classes, least):
    examples = list(dict.fromkeys(zip(map(tuple, levels.tolist()), classes.tolist(), strict=True)))
    left, rules, attributes = examples, [], range(levels.shape[1])

    def matching(seed, subset, among):
        return [(row, label) for row, label in among if all(row[a] == seed[a] for a in subset)]

    while left:
        (seed, label), best = left[0], attributes
        for size in range(least, len(attributes) + 1):
            subsets = combinations(attributes, size)
            if pure := [
                s for s in subsets if {c for _, c in matching(seed, s, examples)} == {label}
            ]:
                best = max(pure, key=lambda subset: len(matching(seed, subset, left)))
                break
        rules.append(([seed[a] if a in best else ANY for a in attributes], label))
        left = [e for e in left if e[1] != label or not matching(seed, best, [e])]
    return rules


@given(st.integers(0, 10**6), st.integers(1, 8), st.integers(1, 30), st.integers(1, 9))
def test_rules_equal_those_of_a_brute_force_search(seed, attributes, examples, least):
    rng = np.random.default_rng(seed)
    levels, classes = (
        rng.integers(0, rng.integers(2, 4), (examples, attributes)),
        rng.integers(0, 3, examples),
    )
    found = zip(*(part.tolist() for part in induce(levels, classes, least)), strict=True)
    assert list(found) == brute_force(levels, classes, least)


@pytest.mark.parametrize("least", [1, 12])
def test_the_search_is_exact_for_fifteen_attributes(least):
    rng = np.random.default_rng(least)
    levels, classes = (rng.random((24, 15)) < 0.15).astype(int), rng.integers(0, 3, 24)
    found = zip(*(part.tolist() for part in induce(levels, classes, least)), strict=True)
    assert list(found) == brute_force(levels, classes, least)


@pytest.mark.parametrize("least", [1, 14, 30, 40])
def test_a_pruned_search_covers_every_example_with_pure_rules(least):
    rng = np.random.default_rng(0)
    levels, classes = rng.integers(0, 3, (80, 40)), rng.integers(0, 5, 80)
    rules, labels = induce(levels, classes, least)
    fires = ((rules == levels[:, None]) | (rules == ANY)).all(-1)
    assert fires.any(1).all()
    assert not (fires & (labels != classes[:, None])).any()
    assert (rules != ANY).sum(1).min() >= least
