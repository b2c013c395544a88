"""The README's picture shows what the executable prints, and needs nothing from the network."""

import re
from xml.etree import ElementTree

from tests.conftest import ROOT, shell
from tests.screenshot import COMMAND_ARGUMENTS

PICTURE = ROOT / "docs" / "terminal.svg"


def without_layout(text):
    """Drop spaces and a table's rules, which a picture and a pipe lay out differently."""
    return re.sub(r"\s|[-─]{2,}", "", text)


def test_the_picture_is_current():
    """If this fails, run make pictures."""
    elements = ElementTree.parse(PICTURE).iterfind(".//{*}text")
    drawn = "".join(element.text for element in elements)
    printed = "".join(
        f"$ catoni {arguments}\n{shell(f'catoni {arguments}').out}"
        for arguments in COMMAND_ARGUMENTS
    )
    assert without_layout(drawn) == without_layout(printed)


def test_the_picture_loads_nothing():
    source = PICTURE.read_text(encoding="utf-8")
    assert re.findall(r'\w+://[^"]*', source) == ["http://www.w3.org/2000/svg"]
