"""The manual's links lead somewhere, and what it names exists."""

import re
import shlex

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

from console.main import opsconsole
from tests.benchmarks.__main__ import NAMES, NEED_FOLDERS
from tests.conftest import ROOT

README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def anchors(page):
    """As GitHub makes them from the headings."""
    parsed = tokens(page)
    titles = [parsed[n + 1].content for n, each in enumerate(parsed) if each.type == "heading_open"]
    return [re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles]


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    found = filter(None, (each.attrs.get("href") or each.attrs.get("src") for each in inline))
    return [link for link in found if "://" not in link]


def leads_somewhere(link, page):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchors(target).count(anchor) == 1)


@each_page
def test_each_link_has_one_target(page):
    assert [link for link in links(page) if not leads_somewhere(link, page)] == []


def test_the_pages_that_the_source_names_exist():
    files = [
        path for top in ("console", "widgets", "recipes") for path in (ROOT / top).rglob("*.py")
    ]
    files += [ROOT / "assets/keys.txt", *ROOT.glob("assets/guides/*")]
    named = {
        link
        for file in files
        for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", file.read_text())
    }
    assert named and [link for link in named if not leads_somewhere(link, README)] == []


def test_the_readme_leads_to_every_page_and_shows_every_picture():
    linked = {ROOT / link.partition("#")[0] for link in links(README)}
    assert {*PAGES[1:], *ROOT.glob("docs/pictures/*")} - linked == set()


def options_of(command):
    shown = CliRunner().invoke(opsconsole, [command, "--help"])
    assert shown.exit_code == 0, shown.output
    return set(
        re.findall(r"--?[a-z][\w-]*", shown.output.partition("Options:")[2].partition("Example")[0])
    )


@each_page
def test_the_examples_use_real_commands_and_options(page):
    blocks = [each.content for each in tokens(page) if each.info == "sh"]
    for name, rest in re.findall(r"\bopsconsole ([a-z]+)([^#|\n]*)", "".join(blocks)):
        words = shlex.split(rest.partition(" -- ")[0])
        assert {word for word in words if re.match("--?[a-z]", word)} <= options_of(name), rest


def test_every_benchmark_is_listed_and_the_manual_says_what_it_needs():
    modules = ROOT.glob("tests/benchmarks/[a-z]*.py")
    runnable = {path.stem for path in modules if '__name__ == "__main__"' in path.read_text()}
    assert runnable == {*NAMES, *NEED_FOLDERS}
    speed = (ROOT / "docs/speed.md").read_text()
    assert [name for name in runnable if f"`{name}`" not in speed] == []
