"""Running a page without a browser."""

from html import unescape

from streamlit.testing.v1 import AppTest

from headscope.pages.widgets import frame

from ..conftest import ROOT


def visit(page=None, **parameters):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120)
    if page:
        app.switch_page(frame.PAGES[page])
    app.query_params.update({name: str(value) for name, value in parameters.items()})
    app.run()
    assert not app.exception
    return app


def words(app):
    return " ".join(element.proto.body for element in app.get("html") if "<style>" not in element.proto.body)


def read(app):
    """As `words`, with apostrophes and the like as a reader sees them."""
    return unescape(words(app))


def charts(app):
    return len(app.get("plotly_chart"))


def buttons(app):
    return {button.label: button for button in app.button}
