"""`./run` in a folder of its own, with a stand-in for Python that installs nothing."""

import shutil
import subprocess
from pathlib import Path

import pytest

PYTHON = """#!/bin/sh
case "$2" in
    pip) test -e "$0.has-pip" ;;
    ensurepip) {ensurepip} ;;
esac
"""


@pytest.mark.parametrize(
    ("ensurepip", "status", "said"),
    [('touch "$0.has-pip"', 0, "started"), ("false", 2, "has no pip")],
)
def test_a_venv_without_pip_gets_it_or_is_explained(tmp_path, ensurepip, status, said):
    shutil.copy(Path(__file__).parents[1] / "run", tmp_path)
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / ".venv/bin").mkdir(parents=True)
    scripts = {"python": PYTHON.format(ensurepip=ensurepip), "seqaudit": "#!/bin/sh\necho started"}
    for name, text in scripts.items():
        (tmp_path / ".venv/bin" / name).write_text(text)
        (tmp_path / ".venv/bin" / name).chmod(0o755)
    done = subprocess.run([tmp_path / "run"], capture_output=True, text=True, check=False)
    assert done.returncode == status and said in done.stdout + done.stderr
