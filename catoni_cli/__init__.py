"""Concentration bounds. The public names are those of `catoni_cli.api`, loaded on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from catoni_cli.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # Importing them at once would load NumPy, even for --help.
        if name == "__all__":
            return import_module("catoni_cli.api").__all__
        if (
            not name.startswith("_")
            and name in (api := import_module("catoni_cli.api")).__all__
        ):
            return getattr(api, name)
        raise AttributeError(f"module 'catoni_cli' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*import_module("catoni_cli.api").__all__, "__version__"]
