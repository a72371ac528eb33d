import re

import typer

from dagster_project.cli import app
from privgrain.store.database import Database
from privgrain.store.home import Home
from tests.docs.examples import ROOT, blocks

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere_and_the_readme_leads_to_every_page():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, file, anchor)
    assert not [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()]


def test_the_reference_has_every_command():
    reference = (ROOT / "docs/reference.md").read_text()
    assert not [
        name for name in typer.main.get_command(app).commands if not re.search(f"`{name}[` ]", reference)
    ]


def test_the_queries_fit_the_tables():
    database = Database(Home.open())
    for _, query in blocks("docs/sql.md", "sql"):
        assert database.query(query).columns
