"""`fit select --ranks` on a leaderboard, as a whole process."""

import numpy as np

from tests.bench.harness import at_most, seconds, write_table

MODELS, QUESTIONS = 200, 10_000


def leaderboard(path, binary):
    """The models are a few standard errors apart, so that many pairs are close calls."""
    random = np.random.default_rng(23)
    skill = random.normal(0, 0.02 if binary else 0.01, (MODELS, 1))
    means = random.uniform(0.2, 0.8, QUESTIONS) + skill
    answers = 1 * (random.random(means.shape) < means)
    scores = random.normal(means, 0.25).clip(0, 1).round(6)
    return write_table(
        path,
        model=np.repeat([f"m{at}" for at in range(MODELS)], QUESTIONS),
        question=np.tile(np.arange(QUESTIONS), MODELS),
        x=(answers if binary else scores).ravel(),
    )


def main(folder):
    for name, known, goal in (
        ("0/1 results", "--binary", 3),
        ("scores", "--range 0:1", 10),
    ):
        path = leaderboard(folder / "board.csv", known == "--binary")
        line = f"catoni fit select {path} -c x --by model --pair question {known}"
        (took,) = seconds(f"{line} --maximize --ranks", repeats=2)
        measure = (
            f"`fit select --ranks`, 200 models on 10,000 questions, {name}; the goal"
        )
        at_most(measure, took, goal, 1, " s")
