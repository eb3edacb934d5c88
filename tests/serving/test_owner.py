"""Only the token makes an owner, however a request reaches the server."""

import re
import socket
import stat
import subprocess
import webbrowser
from http.client import HTTPConnection

import pytest

from benchmarks import browser as driver
from headscope import core
from headscope.core.serving import server
from headscope.core.serving.owner import Door

from .. import tiny
from ..pages.browsing import CLASS_HOST, TOKEN, environment, expect, settled, sign_in
from .relays import Forward, nginx


def test_a_key_works_until_it_is_signed_out_and_only_for_its_token():
    door = Door("right")
    assert [door.sign_in(token) for token in ("", "wrong", "ríght")] == [None] * 3
    one, other = door.sign_in("right"), door.sign_in(" right ")
    door.sign_out(one)
    assert [door.admits(key) for key in (one, other, "", "right", other + "0")] == [False, True, False, False, False]
    assert (Door("right").admits(other), Door("new").admits(other)) == (True, False)


def test_the_browser_is_opened_on_a_private_file_that_leads_to_the_owners_link(home, monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server.open_browser(link := server.owner_link("0.0.0.0", listener.getsockname()[1], TOKEN))
    (file,) = home.glob("open-*.html")
    assert opened == [file.as_uri()]
    assert link in file.read_text()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_the_classs_address_and_the_owners_link_are_printed(home):
    port = driver.free_port()
    command = [*driver.HEADSCOPE, "serve", "--no-browser", "--public-url", "https://class.example", "--port", str(port)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=environment(home), text=True, **pipes) as process:
        printed = "".join(process.stdout.readline() for _ in range(4))
        process.kill()
    assert "Give out this address: https://class.example\n" in printed
    assert f"http://127.0.0.1:{port}/?token={TOKEN}" in printed


def assert_can_change_nothing(page, address):
    for link in ("Heads?study=mine", "Heads?other=mine", "Clusters?view=place", "Studies?view=heads&token=wrong"):
        page.goto(f"{address}/{link}")
        shown = settled(page).locator("body").inner_text()
        assert not re.search(r"\bmine\b|my wh_island", shown)
        assert not page.locator("input[type=file], textarea").count()
    assert "tiny" in shown
    page.goto(f"{address}/Studies?study=tiny")
    expect(page.get_by_role("button", name="Report")).to_be_visible()
    changes = re.compile("Delete|Rename|Export|Hide|Share|Retrain|Sign out")
    assert not settled(page).get_by_role("button", name=changes).count()


def websocket_status(port, host):
    headers = {"Host": host, "Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Version": "13"}
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", "/_stcore/stream", headers=headers | {"Sec-WebSocket-Key": "a" * 22 + "=="})
    with connection.getresponse() as response:
        return response.status


def test_a_visitor_behind_a_reverse_proxy_can_change_nothing(tabs, own_study, study, home, tmp_path):
    core.share(study)
    front, back = driver.free_port(), driver.free_port()
    public = f"http://{CLASS_HOST}:{front}"
    command = [*driver.HEADSCOPE, "serve", "--no-browser", "--public-url", public, "--port"]
    with nginx(tmp_path, front, back), driver.server(environment(home), command, back):
        assert [websocket_status(back, host) for host in (CLASS_HOST, "other.localhost")] == [101, 403]
        page = tabs("about:blank")
        assert_can_change_nothing(page, public)
        page.get_by_text("I am the owner").click()
        for token, answer in (("wrong", "That is not the token."), (TOKEN, "New erasure study")):
            page.get_by_label("Or enter the token").fill(token)
            page.get_by_role("button", name="Sign in").click()
            expect(page.get_by_text(answer)).to_be_visible()
        page.goto(f"{public}/Studies?study=mine")
        page.get_by_role("button", name="Delete").click()
        page.get_by_role("button", name="Yes, delete it").click()
        expect(page.get_by_role("cell", name="mine")).to_have_count(0)
    assert not own_study.exists


def test_a_visitor_behind_a_bare_port_forward_can_change_nothing(browser, tabs, own_study, tiny_gpt2, home):
    # The report opens the study's suite, and a server does not know the tests' toy one.
    study = core.attribute(
        "tiny", model=tiny_gpt2, suite="starter", paradigms=["passive_1"], method=tiny.FAST, progress=False
    )
    core.share(study)
    port = driver.free_port()
    with driver.server(environment(home), port=port) as address, Forward(port) as line, browser.new_page() as visitor:
        assert_can_change_nothing(visitor, line.address)
        with visitor.expect_download():
            visitor.get_by_role("button", name="Report").click()

        owner = sign_in(tabs("about:blank"), address)
        assert owner.url == f"{address}/Studies"
        assert TOKEN not in str(owner.context.cookies())
        owner.goto(f"{address}/Studies?study=tiny")
        second = settled(tabs(owner.url))
        expect(second.get_by_role("button", name="Hide from visitors")).to_be_enabled()
        for page in (owner, second):
            page.get_by_role("button", name="Hide from visitors").dblclick()
            expect(page.get_by_role("button", name="Share with visitors")).to_be_enabled()
            assert not study.is_shared

        visitor.on("download", lambda _: pytest.fail("A hidden study's report was served."))
        visitor.get_by_role("button", name="Report").click()
        expect(visitor.get_by_text("so no file was saved")).to_be_visible()

        owner.get_by_role("button", name="Sign out").click()
        expect(owner.get_by_text("I am the owner")).to_be_visible()
        second.get_by_role("button", name="Share with visitors").click()
        expect(second.get_by_text("I am the owner")).to_be_visible()
        assert not study.is_shared
