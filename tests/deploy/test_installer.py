"""The installer, below a folder of its own, on a bundle whose wheel is tiny so that no package is fetched."""

import ensurepip
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def bundle(folder, version):
    for name in ("deploy", "firmware_configs"):
        shutil.copytree(ROOT / name, folder / name)
    (wheels := folder / "wheels").mkdir()
    places = Path(ensurepip.__file__).with_name("_bundled"), Path("/usr/share/python-wheels")
    shutil.copy(next(wheel for place in places for wheel in place.glob("pip-*.whl")), wheels)
    with zipfile.ZipFile(wheels / f"gaitway-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", f"def main(): print({version})")
        for name, text in {
            "METADATA": f"Metadata-Version: 2.1\nName: gaitway\nVersion: {version}\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "entry_points.txt": "[console_scripts]\ngaitway = tiny:main\n",
            "RECORD": "",
        }.items():
            wheel.writestr(f"gaitway-{version}.dist-info/{name}", text)
    return folder / "deploy/install.sh"


def test_install_twice_upgrade_roll_back_and_uninstall(tmp_path):
    root, program = tmp_path / "root", tmp_path / "root/opt/gaitway/current/bin/gaitway"
    (systemctl := tmp_path / "systemctl").write_text(f'#!/bin/sh\n[ "$1" != restart ] || [ "$({program})" != 3 ]\n')
    systemctl.chmod(0o755)  # under which release 3 does not start
    env = os.environ | {"ROOT": str(root), "PYTHON": sys.executable, "SYSTEMCTL": str(systemctl), "PIP_COMPILE": "0"}
    first, second, broken = (bundle(tmp_path / str(version), version) for version in (1, 2, 3))

    def run(*command):
        return subprocess.run(command, env=env).returncode, int(
            subprocess.check_output(program)
        ) if program.exists() else 0

    assert run(first) == (0, 1)
    assert "gaitway:" in (root / "etc/passwd").read_text()
    assert (root / "etc/udev/rules.d/70-gaitway.rules").exists()
    assert run(first, "rollback") == (2, 1)
    (root / "etc/gaitway/model.zip").write_text("people")
    made = program.stat().st_mtime_ns
    assert (run(first), program.stat().st_mtime_ns) == ((0, 1), made)
    assert run(second) == (0, 2)
    assert run(broken) == (2, 2)
    assert run(second, "rollback") == (0, 1)
    assert run(second, "uninstall") == (0, 0)
    assert not (root / "etc/systemd/system/gaitway.service").exists()
    assert (root / "var/lib/gaitway/model.zip").read_text() == "people"
    assert run(second, "uninstall", "--purge") == (0, 0)
    assert not (root / "var/lib/gaitway").exists()
