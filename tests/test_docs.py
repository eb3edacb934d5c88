import re

import pytest

from headscope.core.reports import paper
from headscope.core.studies.library import Library

from .conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_page_on_the_paper_shows_the_bundled_studies_figures():
    assert (ROOT / "docs/paper.md").read_text(encoding="utf-8").strip() == paper.document(Library.usual())


def test_the_python_examples_run(real_bert, home, capsys):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL)
    exec("\n".join(examples), {})
    assert "passive_2" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
