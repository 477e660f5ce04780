import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def samples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["make_samples.py", "."])
    runpy.run_path(str(ROOT / "scripts" / "make_samples.py"))


@pytest.mark.parametrize("page", ["README.md", "docs/commands.md"])
def test_the_python_examples_run(samples, capsys, page):
    for code in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S):
        exec(code, {})
    assert capsys.readouterr().out.startswith("accept")


def test_the_readmes_commands_run(samples, run):
    lines = re.findall(r"^sigtorch (.*)", PAGES[0].read_text(), re.M)
    assert [run(*shlex.split(line)).returncode for line in lines] == [0, 1]
    assert "Reject" in Path("report.html").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
