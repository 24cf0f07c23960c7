import shutil

from gaitway.field import records
from gaitway.field.tally import Tallies, tallies_path
from gaitway.methods import DEFAULT
from gaitway_trainer.evaluation import evaluate
from gaitway_trainer.report import write_report
from tests.fixtures.field import open_to_others

MARKUP = "<img src=x onerror=\"document.title='run'\">{{ 7 * 7 }}"


def test_a_manager_reads_it_in_a_browser_and_names_stay_text(trained, browser, tmp_path):
    site, report = trained[0], tmp_path / "report.html"
    (site / "enrol/dev").rename(site / "enrol" / MARKUP)
    for walk in sorted((site / "enrol/ben").iterdir())[1:]:
        shutil.rmtree(walk)
    (site / "roster.csv").write_text("person,name,expires\nada,<b>Ada</b> Obi,2020-01-31\nclio,,2040-01-01\n")
    tallies = Tallies(unit="<i>door</i>")
    counts = tallies.current("0123456789ab", shadow=True)
    counts.named, counts.missed = 30, 90
    records.save(tallies_path(site, tallies.unit), tallies)
    write_report(evaluate(site, [DEFAULT]), report)

    page, requests = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    assert page.inner_text("#verdict h2") == "Not ready"
    assert "25% of walks with a badge at <i>door</i>" in page.inner_text("#verdict")
    assert "19% to 32%" in page.inner_text("#doors")
    assert "ben" in page.inner_text("#poor")
    assert "did you mean 'cleo'" in page.inner_text("body")
    assert all(text in page.inner_text("#people") for text in (MARKUP, "<b>Ada</b> Obi", "expired after 2020-01-31"))
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4
    assert page.locator("svg").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert not open_to_others(report)
