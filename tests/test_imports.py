import subprocess
import sys
from pathlib import Path


def test_imports_point_down():
    """pyproject.toml lists the layers, and every package must have its place in one."""
    # In a process of its own, because import-linter switches off all other loggers.
    code = "from importlinter.cli import lint_imports; exit(lint_imports(no_cache=True))"
    root = Path(__file__).parents[1]
    result = subprocess.run([sys.executable, "-c", code], cwd=root, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
