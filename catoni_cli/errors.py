"""The one exception that means "the input is wrong"."""


class InputError(ValueError):
    """Bad input, or data that contradict an assumption.

    The message gives the cause and the remedy.
    """
