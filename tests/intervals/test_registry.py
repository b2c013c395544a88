"""The manual's table of what goes with what is the registry's."""

import re

import pytest

from catoni_cli import Assumptions, InputError
from catoni_cli.intervals.registry import method_for
from catoni_cli.model.quantity import Contrast, Mean, Quantile, RatioOfTotals, Total
from catoni_cli.model.sampling import (
    ClusterSampling,
    FinitePopulation,
    IndependentRows,
    PairedSampling,
    ProxySampling,
    RowAverages,
    RowsOfTrials,
    StratifiedSampling,
    TwoArms,
)
from tests.conftest import ROOT

QUANTITIES = {
    "A mean": Mean(),
    "A quantile": Quantile(0.5),
    "A ratio of totals": RatioOfTotals(),
    "A total": Total(),
}
CLUSTERS = ClusterSampling("user", averaged=False)  # which only a quantile heeds


def alone(sampling, **more):
    return lambda of: (of, sampling, Assumptions(**{"low": 0, "high": 1} | more))


def against(sampling, ratio=False, **more):
    known = Assumptions(low=0, high=1, **more)
    return lambda of: (Contrast(of, "A", ratio), sampling, known)


SAMPLINGS = {
    "One by one": alone(IndependentRows()),
    "As counts of successes and trials": alone(RowsOfTrials("n"), binary=True),
    "As averages, each with its number of values": alone(RowAverages("n")),
    "In clusters": alone(CLUSTERS),
    "Without replacement": alone(FinitePopulation(IndependentRows()), population=900),
    "Without replacement, each 0 or 1": alone(
        FinitePopulation(IndependentRows()), binary=True, population=900
    ),
    "In strata": alone(StratifiedSampling(IndependentRows(), "task", has_sizes=True)),
    "With a [cheap proxy](glossary.md) for each value": alone(ProxySampling("judge")),
    "In two arms": against(TwoArms(IndependentRows())),
    "In two arms, as counts of successes and trials": against(
        TwoArms(RowsOfTrials("n")), binary=True
    ),
    "In two arms, as averages": against(TwoArms(RowAverages("n"))),
    "In two arms, each with its own clusters": against(TwoArms(CLUSTERS)),
    "In two arms that share clusters": against(TwoArms(CLUSTERS, independent=False)),
    "In two arms, each in strata": against(
        TwoArms(StratifiedSampling(IndependentRows(), "task"))
    ),
    "In pairs": against(PairedSampling("item")),
    "In pairs, for a ratio": against(PairedSampling("item", ratio=True), ratio=True),
}


def the_manuals_table():
    text = (ROOT / "docs" / "choosing.md").read_text(encoding="utf-8")
    block = re.search(r"^\| The rows were drawn .*?\n\n", text, re.M | re.S)[0]
    header, _, *rows = (
        [cell.strip() for cell in line.strip("|").split("|")]
        for line in block.strip().splitlines()
    )
    return {row[0]: dict(zip(header[2:], row[2:], strict=True)) for row in rows}


def test_the_table_is_whole():
    table = the_manuals_table()
    assert list(table) == list(SAMPLINGS)
    assert all(list(row) == list(QUANTITIES) for row in table.values())


@pytest.mark.parametrize("sampling", SAMPLINGS)
@pytest.mark.parametrize("quantity", QUANTITIES)
def test_each_cell_is_the_registrys_answer(sampling, quantity):
    cell = the_manuals_table()[sampling][quantity]
    question = SAMPLINGS[sampling](QUANTITIES[quantity])
    try:
        answer = f"`{method_for(*question, [100]).method}`"
    except InputError:
        answer = "No"
    assert cell == answer
