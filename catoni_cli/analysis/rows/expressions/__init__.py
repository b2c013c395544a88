"""--value: a value that is computed from each row, such as `spend - 0.6 * before`.

`parsing` turns the text into a tree, `units` checks that it does not add unlike units, and
`computing` evaluates it on whole columns. The text is never executed.
"""
