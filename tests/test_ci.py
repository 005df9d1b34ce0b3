"""What .ci/run does to the machine, seen with stand-ins for the programs that it calls."""

import shutil
import subprocess
from pathlib import Path

SCRIPT = Path(__file__).parents[1] / ".ci/run"
STAND_INS = {
    "id": "echo 0",
    "apt-get": 'echo "$*" >> "$LOG"; case "$*" in *firefox-esr) exit 100;; esac',
    "dpkg-deb": "mkdir -p usr/sbin; cp $(command -v id) usr/sbin/nginx",
    "make": '[ "$1" = install ] || { command -v nginx >> "$LOG"; exit 7; }',
}


def test_nginx_is_not_installed_and_a_missing_browser_stops_nothing(tmp_path):
    for folder in ("bin", ".ci"):
        (tmp_path / folder).mkdir()
    for name in ("dirname", "mkdir", "cp"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    for name, script in STAND_INS.items():
        (program := tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
    command = [shutil.which("bash"), shutil.copy(SCRIPT, tmp_path / ".ci")]
    environment = {"PATH": tmp_path / "bin", "LOG": tmp_path / "log"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    *calls, nginx = (tmp_path / "log").read_text().splitlines()
    assert [x.split()[-1] for x in calls if x.startswith("install")] == ["chromium", "firefox-esr"]
    assert Path(nginx).is_relative_to(tmp_path / ".venv")
    assert done.returncode == 7 and "No firefox-esr" in done.stderr  # it got as far as the tests
