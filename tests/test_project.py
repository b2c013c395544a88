"""The shape of the project: import directions, start-up, man pages, completion and the wheel."""

import ast
import graphlib
import zipfile

import pytest
from hatchling.builders.wheel import WheelBuilder

import catoni_cli
from catoni_cli.cli.framework.man_pages import man_pages
from tests.conftest import COMMANDS, ROOT, shell

CORE = ["numerics", "model", "bounds", "intervals", "learn", "analysis", "library"]
ALLOWED = {
    layer: {
        *CORE[: depth + 1],
        "numpy",
        *(["scipy"] if depth > 1 else []),
        *(["reading"] if depth > 2 else []),
    }
    for depth, layer in enumerate(CORE)
} | {
    "reading": {"reading", "numerics", "model", "numpy", "pyarrow"},
    "report": {"report", *CORE[:-1], "numpy", "rich", "uniplot", "matplotlib"},
}
WATCHED = {
    *ALLOWED,
    "cli",
    "api",
    "numpy",
    "scipy",
    "pyarrow",
    "rich",
    "typer",
    "uniplot",
    "matplotlib",
}


@pytest.mark.parametrize("layer", ALLOWED)
def test_import_directions(layer):
    for path in (ROOT / "catoni_cli" / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                used = {
                    (prefix + alias.name).removeprefix("catoni_cli.").split(".")[0]
                    for alias in node.names
                }
                assert used & WATCHED <= ALLOWED[layer], path
            if layer in CORE and isinstance(node, ast.Name):
                assert node.id not in ("print", "open"), path


def test_no_module_imports_itself_through_others():
    """Imports inside functions, and those for type checking only, count too."""
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): path
        for path in (ROOT / "catoni_cli").rglob("*.py")
    }
    paths = {name.removesuffix(".__init__"): path for name, path in paths.items()}
    imports = {
        name: {
            submodule
            if (submodule := f"{node.module}.{alias.name}") in paths
            else node.module
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
            if isinstance(node, ast.ImportFrom) and node.module in paths
            for alias in node.names
        }
        for name, path in paths.items()
    }
    # The sorter raises CycleError, which names the modules of a cycle.
    assert set(graphlib.TopologicalSorter(imports).static_order()) == set(paths)


@pytest.mark.parametrize(
    ("line", "absent"),
    [
        ("catoni --help", "numpy"),
        ("catoni mean --help", "numpy pydantic"),
        (
            "_CATONI_COMPLETE=complete_bash COMP_WORDS='catoni mean --r' COMP_CWORD=2 catoni",
            "numpy",
        ),
        ("catoni hoeffding -n 100", "scipy pyarrow pydantic"),
        ("catoni bennett -x 0.1 --sigma 1 --bound 2 --method all", "scipy pyarrow"),
        ("catoni pacbayes --risk 0.1 --kl 5 -n 100 --method all", "scipy pyarrow"),
        ("catoni chernoff --dist poisson:rate=3 -n 5", "pyarrow"),
        ("seq 100000 | catoni catoni-mean", "scipy pandas"),
        (
            "catoni mean examples/claims.csv --sigma 10",
            "scipy pyarrow catoni_cli.bounds",
        ),
    ],
)
def test_start_up_stays_light(line, absent):
    outcome = shell(line, PYTHONPROFILEIMPORTTIME="1")
    loaded = {entry.rpartition("|")[2].strip() for entry in outcome.err.splitlines()}
    assert outcome.code == 0
    assert "typer" in loaded
    assert not loaded & set(absent.split())


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ben", "bennett"),
        ("fit k", "kmeans"),
        ("mean --succ", "--successes"),
        ("bennett --method bent", "bentkus"),
    ],
)
def test_completion(typed, offered):
    words = {"COMP_WORDS": f"catoni {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert shell("catoni", _CATONI_COMPLETE="complete_bash", **words).out.split() == [
        offered
    ]


def test_man_pages_are_current():
    """If this fails, run make man."""
    assert {
        path.name: path.read_text() for path in (ROOT / "man").iterdir()
    } == man_pages()


def test_help_and_version(catoni):
    assert catoni("--version").out == f"catoni {catoni_cli.__version__}\n"
    for name, command in COMMANDS.items():
        assert command.short_help in catoni("").out
        text = catoni(f"{name} --help").out
        if "described in catoni mean --help" in " ".join(text.split()):
            text += catoni("mean --help").out
        assert all(
            flag.opts[-1] in text for flag in command.params if flag.opts[-1][0] == "-"
        )
        assert text.index(command.epilog.splitlines()[0]) < text.index("The question")
        assert max(map(len, text.splitlines())) <= 80


def test_the_wheel_has_types_and_man_pages(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(
        directory=str(tmp_path), versions=["standard"]
    )
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert "catoni_cli/py.typed" in names
    assert {
        name.rpartition("/")[2] for name in names if "/share/man/man1/" in name
    } == set(man_pages())
