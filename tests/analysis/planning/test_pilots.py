"""A pilot is read, filled and refused as the real run's data would be."""

import numpy as np
import pytest

import catoni_cli as c


@pytest.mark.parametrize(
    ("gate", "worst"), [(c.Gate(at_least=0.3), False), (c.Gate(at_most=0.7), True)]
)
def test_a_pilot_takes_the_filling_that_is_worse_for_the_gate(gate, worst):
    seen = [True, False] * 45
    gapped = c.Observations(seen + [None] * 10, missing="worst")
    filled, favoured = (
        c.plan(pilot=seen + [end] * 10, gate=gate)[0].n for end in (worst, not worst)
    )
    assert c.plan(pilot=gapped, gate=gate)[0].n == filled > favoured


def test_a_pilots_arms_may_not_share_clusters():
    rows = c.Observations(
        np.arange(40) % 3 == 0, by=np.arange(40) % 2, cluster=np.arange(40) // 4
    )
    with pytest.raises(c.InputError, match="both groups"):
        c.plan(pilot=rows, versus=0, deviation=0.1)


def test_a_joint_plan_shares_eps_as_the_run_will():
    rows = c.Observations(np.arange(90) % 4 > 0, by=np.arange(90) % 3)
    options = {"pilot": rows, "gate": c.Gate(at_least=0.6)}
    joint, each = c.plan(eps=0.09, joint=True, **options), c.plan(eps=0.03, **options)
    assert [one.n for one in joint] == [one.n for one in each]
