"""catoni fit"""

from catoni_cli.cli.app import new_group
from catoni_cli.cli.commands.fit import kmeans, regress, select

fit = new_group(
    "Choose or fit a model, when its losses may have heavy tails.",
    (select.EXAMPLE, regress.EXAMPLE, kmeans.EXAMPLE),
    name="fit",
)
for command in select.select, regress.regress, kmeans.kmeans:
    fit.add_typer(command)
