"""The tutorial's Makefile does what the tutorial says."""

import re
import shutil

from tests.conftest import ROOT, shell


def test_the_makefile_builds_the_release_only_if_the_gates_pass(tmp_path):
    tutorial = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    (makefile,) = re.findall(r"```make\n(.*?)```", tutorial, re.S)
    with_higher_bar, with_real_bar = re.findall(r"^make -f .*", tutorial, re.M)
    (tmp_path / "release.mk").write_text(makefile, encoding="utf-8")
    (tmp_path / "examples").mkdir()
    shutil.copy(ROOT / "examples" / "scores.csv", tmp_path / "examples")

    failure = shell(with_higher_bar, cwd=tmp_path)
    assert failure.code != 0
    assert "undecided" in (failure.out + failure.err).lower()
    assert not (tmp_path / "release.tar").exists()

    assert shell(with_real_bar, cwd=tmp_path).code == 0
    assert (tmp_path / "release.tar").exists()
