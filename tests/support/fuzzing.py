"""What must hold of any run, however odd its input."""


def assert_sane(outcome, context):
    assert outcome.code in (0, 1, 2), (context, outcome.err)
    assert outcome.err.count("\n") == 1 or outcome.code < 2 or "watch" in context, (
        context
    )
    gated = "threshold" in context or any(
        word.startswith(("--at-", "--alarm-")) for word in context
    )
    assert outcome.code != 1 or gated, context
