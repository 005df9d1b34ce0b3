from pathlib import Path

from importlinter.cli import lint_imports


def test_imports_point_down(capsys):
    """pyproject.toml lists the layers, and every package must have its place in one."""
    config = Path(__file__).parents[1] / "pyproject.toml"
    assert lint_imports(str(config), no_cache=True) == 0, capsys.readouterr().out
