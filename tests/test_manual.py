"""What the pages show: their links lead somewhere, their commands are accepted, and their walk-throughs work."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from gaitway.cli import application

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
PROGRAMS = {"gaitway": "gaitway.commands", "gaitway-trainer": "gaitway_trainer.commands"}

pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language="sh"):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S)
    return [text for shown, text in fenced if shown == language]


def commands(page):
    lines = "".join(blocks(page)).replace("\\\n", "").splitlines()
    return [line.removeprefix("sudo ") for line in lines if re.match(r"(sudo )?gaitway(-trainer)? ", line)]


def shell(line, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        line, shell=True, cwd=folder, env=os.environ | {"PATH": path}, input="y\n", capture_output=True, text=True
    )
    assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
    return done.stdout


@pages
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_every_command_shown_is_accepted():
    shown = [shlex.split(line, comments=True) for page in PAGES for line in commands(page)]
    assert len(shown) > 20
    for program, name, *arguments in shown:
        get_command(application(PROGRAMS[program])).commands[name].make_context(name, arguments)


def test_the_python_example_names_a_walker(corridor_site, corridor_model, tmp_path):
    for name, path in {"site": corridor_site.folder, "model.zip": corridor_model}.items():
        (tmp_path / name).symlink_to(path)
    shutil.copytree(corridor_site.probe("ada"), tmp_path / "walk")
    (tmp_path / "example.py").write_text(*blocks("python.md", "python"))
    assert re.fullmatch(r"ada, \d\.\d+ m away\n", shell("python example.py", tmp_path))


def test_the_simulators_example_writes_a_site(tmp_path):
    (tmp_path / "example.py").write_text(*blocks("simulator.md", "python"))
    assert shell("python example.py && gaitway identify site probe", tmp_path).count('"event":"visit"') == 2


def test_an_installer_gets_from_nothing_to_a_named_visit_and_a_manager_back(broker, make_unit, tmp_path):
    commission, *steps, run = blocks("installing.md")[-1].splitlines()
    shell(commission, tmp_path)
    with (tmp_path / "door-1.toml").open("a") as config:
        config.write(f"port = {broker.port}\n")
    for step in steps:
        shell(step, tmp_path)
    heard, unit = broker.subscribe("gaitway/#"), make_unit()
    unit.config = tmp_path / run.removeprefix("gaitway run ")
    unit.start()
    visit = heard.wait("visit", lambda visit: visit["outcome"] != "unsure")
    assert (visit["person"], visit["published"]) == ("Ada Obi", False)
    unit.stop()

    shutil.copytree(tmp_path / "door-1-site", tmp_path / "sites/door-1")
    managing = [line for line in commands("privacy.md") + commands("people.md") if not re.search("enrol|push", line)]
    for line in sorted(dict.fromkeys(managing), key=lambda line: "forget" in line):
        shell(line, tmp_path)
    assert all((tmp_path / made).exists() for made in ("ada.zip", "report.html", "fleet/unit.key"))
    assert not (tmp_path / "sites/door-1/enrol/Ada Obi").exists()
