"""How many values an interval or a gate will need. A plan is never a guarantee."""
