import shutil

import pytest

from mtrain import Translator


@pytest.fixture(scope="session")
def trained_run(trained_run, aligned_model, tmp_path_factory):
    run = shutil.copytree(trained_run, tmp_path_factory.mktemp("aligned") / "run")
    shutil.copytree(aligned_model, run / "model", dirs_exist_ok=True)
    return run


@pytest.fixture(scope="session")
def translator(trained_run):
    return Translator.load(str(trained_run), device="cpu")
