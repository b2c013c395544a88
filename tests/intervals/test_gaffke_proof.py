"""Exact checks of the proof in docs/theorems/gaffke.md, whose steps and symbols these use.

A signed sum of independent unit exponentials, such as Z, is held as the tuple of its
coefficients. Every probability is a `Fraction`, so the identities need no tolerance.
"""

import random
from fractions import Fraction
from functools import cache
from itertools import pairwise, product
from math import prod
from typing import NamedTuple

import pytest

from catoni_cli import Assumptions, mean_interval

ONE = Fraction(1)
CASES_PER_SIZE = 40
each_size = pytest.mark.parametrize("size", range(1, 7))


class TwoPoint(NamedTuple):
    """A variable with mean 1 that is either 1 - drop or 1 + rise."""

    drop: Fraction
    rise: Fraction

    @property
    def high_probability(self):
        return self.drop / (self.drop + self.rise)


class Statistics(NamedTuple):
    """The table of step 3, for one position in the chain."""

    F: Fraction
    G: Fraction
    H: Fraction
    U: Fraction
    V: Fraction
    w: Fraction
    t: Fraction


class Link(NamedTuple):
    """Positions j and j + 1 of a chain, with the variables that step 4 uses there."""

    here: Statistics
    after: Statistics
    flipped: TwoPoint  # g and r: the term whose sign differs between the positions.
    new: TwoPoint  # c and d: the variable that is being inserted.

    @property
    def moved_probability(self):
        """The amount eta, from its definition and not from identity (3)."""
        here, after = self.here, self.after
        by_insertion = (1 - after.t) * (here.H - after.H)
        by_independent_draw = self.new.high_probability * (here.F - after.F)
        return by_insertion - by_independent_draw


@cache
def probability_of_outlasting(gains, losses):
    """P(sum of gain * E >= sum of loss * E), for positive and possibly tied scales.

    Run each side's exponential clocks one after another. Whichever current clock rings
    first is removed, and by memorylessness the other starts afresh.
    """
    if not losses:
        return ONE
    if not gains:
        return Fraction(0)
    loss_rings_first = gains[0] / (gains[0] + losses[0])
    without_loss = probability_of_outlasting(gains, losses[1:])
    without_gain = probability_of_outlasting(gains[1:], losses)
    return loss_rings_first * without_loss + (1 - loss_rings_first) * without_gain


def probability_nonnegative(coefficients):
    """P(Z >= 0), for the signed sum of exponentials with these coefficients."""
    gains = tuple(scale for scale in coefficients if scale > 0)
    losses = tuple(-scale for scale in coefficients if scale < 0)
    return probability_of_outlasting(gains, losses)


def exact_k(values):
    """Gaffke's statistic K(x), for the hypothesis that the means are at most 1."""
    return probability_nonnegative((ONE, *(1 - value for value in values)))


def outcome_values(variables, high_indices):
    return [
        1 + variable.rise if index in high_indices else 1 - variable.drop
        for index, variable in enumerate(variables)
    ]


def chain_sets(order):
    """The sets of the chain that adds the indices in this order."""
    return [frozenset(order[:length]) for length in range(len(order) + 1)]


def chain_distribution(variables, order):
    """The probability that step 2 gives to each set of a chain."""
    sets = chain_sets(order)
    k_values = [exact_k(outcome_values(variables, high)) for high in sets]
    differences = [left - right for left, right in pairwise([*k_values, 0])]
    return dict(zip(sets, differences, strict=True))


def compute_statistics(coefficients, new):
    F = probability_nonnegative(coefficients)
    G = probability_nonnegative((*coefficients, new.drop))
    H = probability_nonnegative((*coefficients, -new.rise))
    return Statistics(F, G, H, U=F - H, V=G - F, w=G - H, t=(F - H) / (G - H))


def chain_links(variables, order):
    """The links j = 0, ..., k, for inserting the last variable into a chain of the rest."""
    *old, new = variables
    signed_sums = [
        (ONE, *(1 - value for value in outcome_values(old, high)))
        for high in chain_sets(order)
    ]
    # The last link changes the sign of E0, which acts as a drop and a rise of 1.
    signed_sums.append((-ONE, *signed_sums[-1][1:]))
    flipped = [*(old[index] for index in order), TwoPoint(ONE, ONE)]
    statistics = [compute_statistics(signed_sum, new) for signed_sum in signed_sums]
    return [
        Link(here, after, variable, new)
        for (here, after), variable in zip(pairwise(statistics), flipped, strict=True)
    ]


def random_cases(size):
    """Yield variables sorted as in step 1, and a random chain on all but the last."""
    generator = random.Random(size)
    for _ in range(CASES_PER_SIZE):
        # A coarse grid gives ties and low values of 0; a fine one rarely does.
        grid = generator.choice([1, 4, 100])
        variables = [
            TwoPoint(
                drop=Fraction(generator.randint(1, grid), grid),
                rise=Fraction(generator.randint(1, 3 * grid), grid)
                * generator.choice([Fraction(1, 20), 1, 1, 20]),
            )
            for _ in range(size)
        ]
        variables.sort(key=lambda variable: variable.drop, reverse=True)
        yield variables, generator.sample(range(size - 1), size - 1)


def random_links(size):
    for variables, order in random_cases(size):
        yield from chain_links(variables, order)


@each_size
def test_the_exact_probability_agrees_with_partial_fractions(size):
    generator = random.Random(size)
    for _ in range(CASES_PER_SIZE):
        # The partial-fraction formula needs distinct coefficients.
        numerators = generator.sample([*range(-20, 0), *range(1, 21)], size + 1)
        scales = [Fraction(numerator, 7) for numerator in numerators]
        expected = sum(
            prod(scale / (scale - other) for other in scales if other != scale)
            for scale in scales
            if scale > 0
        )
        assert probability_nonnegative(scales) == expected


@each_size
def test_step_4_insertion_moves_probability_only_within_pairs(size):
    new_index = size - 1
    for variables, order in random_cases(size):
        links = chain_links(variables, order)
        averaged = {}
        for position, link in enumerate(links):
            inserted = [*order[:position], new_index, *order[position:]]
            for high, mass in chain_distribution(variables, inserted).items():
                weighted_mass = (link.here.t - link.after.t) * mass
                averaged[high] = averaged.get(high, 0) + weighted_mass
        assert sum(averaged.values()) == 1

        p = variables[-1].high_probability
        old_masses = chain_distribution(variables[:-1], order)
        for (high, mass), link in zip(old_masses.items(), links, strict=True):
            assert averaged[high] == (1 - p) * mass - link.moved_probability
            assert averaged[high | {new_index}] == p * mass + link.moved_probability


@each_size
def test_step_4_identities(size):
    for link in random_links(size):
        here, after, (g, r), (c, d) = link
        assert d * (here.H - after.H) == g * here.U + r * after.U
        assert c * (here.G - after.G) == g * here.V + r * after.V
        assert link.moved_probability == (g - c) * here.w * (here.t - after.t) / (c + d)


@each_size
def test_step_5_signs(size):
    for link in random_links(size):
        here, after = link.here, link.after
        assert here.w > 0 and after.w > 0
        assert here.U * after.V >= after.U * here.V
        assert 1 >= here.t >= after.t >= 0
        assert link.moved_probability >= 0


def test_the_example_and_why_it_must_be_sorted():
    variables = [TwoPoint(ONE, ONE), TwoPoint(ONE / 2, ONE)]
    table = [
        f"{link.here.F} {link.here.G} {link.here.H} "
        f"{link.here.w} {link.here.t} {link.moved_probability}"
        for link in chain_links(variables, [0])
    ]
    assert table == ["1 1 3/4 1/4 1 1/30", "1/2 2/3 1/4 5/12 3/5 1/12"]
    assert chain_links(variables[::-1], [0])[0].moved_probability == Fraction(-1, 24)


@each_size
def test_k_is_a_p_value_at_every_attained_level(size):
    for variables, _ in random_cases(size):
        supports = [
            [
                (1 - variable.drop, 1 - variable.high_probability),
                (1 + variable.rise, variable.high_probability),
            ]
            for variable in variables
        ]
        outcomes = []
        for draws in product(*supports):
            values, probabilities = zip(*draws, strict=True)
            outcomes.append((exact_k(values), prod(probabilities)))

        # Among outcomes with a tied K, the last one checks the whole of P(K <= alpha).
        rejection_probability = 0
        for alpha, probability in sorted(outcomes):
            rejection_probability += probability
            assert rejection_probability <= alpha
        assert rejection_probability == 1


@each_size
def test_the_computed_limits_are_just_on_the_safe_side_of_the_exact_ones(size):
    generator = random.Random(size)
    low, high = -2, 6
    for eps in (0.5, 0.05, 0.001):
        # Eighths are exact as floats. The ends of the range are left out, since a
        # sample that lies wholly at one end has no mean at which K crosses eps / 2.
        sample = [generator.randint(8 * low + 1, 8 * high - 1) / 8 for _ in range(size)]
        interval = mean_interval(sample, Assumptions(low=low, high=high), eps=eps)
        assert interval.method == "gaffke"
        tolerance = Fraction(interval.upper - interval.lower) / 10**6
        for endpoint, limit in ((low, interval.lower), (high, interval.upper)):
            distances = [abs(Fraction(value) - endpoint) for value in sample]
            tested_mean = abs(Fraction(limit) - endpoint)
            at_limit = exact_k([value / tested_mean for value in distances])
            inside = exact_k([value / (tested_mean + tolerance) for value in distances])
            assert at_limit <= Fraction(eps) / 2 < inside
