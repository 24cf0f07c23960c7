import re

from playwright.sync_api import expect

from tests.fixtures.broker import free_port
from tests.fixtures.browser import PHONE, viewing

TOKEN = "0123456789abcdef"
# Whether a canvas shows the warm or green colours that only people are drawn in.
SHOWS_PERSON = """canvas => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.some((_, n) => n % 4 === 0 && data[n + 3] === 255 && Math.max(data[n], data[n + 1]) > data[n + 2] + 40);
}"""


def wait_for_person(page, canvas, shown=True):
    expect(page.locator("main")).to_be_visible()
    while page.locator(canvas).evaluate(SHOWS_PERSON) != shown:
        page.wait_for_timeout(50)


def test_a_running_unit_on_a_phone(make_unit, broker, corridor_site, visit_page, tmp_path):
    (tmp_path / "token").write_text(TOKEN + "\n")
    port, heard = free_port(), broker.subscribe()
    unit = make_unit(site=corridor_site.folder, page={"port": port, "token_file": tmp_path / "token"}).start()
    heard.wait("health", where=lambda health: health["cameras"] == {"depth": "ok"})
    page = visit_page(f"http://127.0.0.1:{port}/", **PHONE)
    expect(page.get_by_role("status")).to_have_text("This page needs its token")
    page.get_by_label("Token").fill(TOKEN)
    page.get_by_role("button", name="Open").click()
    expect(page.locator("#health")).to_contain_text("depth ok")
    expect(page.get_by_role("img", name="depth")).to_have_js_property("naturalWidth", 160)
    unit.cue(person=1, action="stop")
    wait_for_person(page, "#plan")
    expect(page.locator("#visits li").first).to_contain_text("There is no model")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert unit.stop() == 0
    expect(page.get_by_role("status")).to_have_text("No connection")
    expect(page.locator("main")).to_be_hidden()


def test_a_recording_of_a_room_can_be_wound(room_site, visit_page):
    with viewing(room_site.folder, room_site.probe("ada")) as url:
        page = visit_page(url)
        expect(page.locator("#visits li")).to_contain_text(["no_model"])
        page.get_by_label("Time").fill("3")
        wait_for_person(page, "#bodies")
        wait_for_person(page, "#plan")
        page.get_by_label("Next frame").click()
        expect(page.locator("#clock")).to_have_text("3.07 s")
        page.get_by_label("Time").fill("0")
        wait_for_person(page, "#bodies", shown=False)
        expect(page.locator("#pictures img")).to_have_count(4)


def test_a_name_is_shown_as_text_with_its_evidence(corridor_site, corridor_model, visit_page):
    name = "<img src=x onerror=alert(1)>"
    with viewing(corridor_site.folder, corridor_site.probe("ada"), "--model", corridor_model) as url:
        page = visit_page(url)
        expect(page.locator("#visits li")).to_contain_text([re.compile(r"evidence .*, needed .*nearest: ada")])

        def rename(route):
            route.fulfill(content_type="application/json", body=route.fetch().text().replace('"ada"', f'"{name}"'))

        page.route("**/state*", rename)
        expect(page.locator("#visits")).to_contain_text(name)
        expect(page.locator("#visits img")).to_have_count(0)
        page.unroute_all(behavior="ignoreErrors")
