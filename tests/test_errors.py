import pickle

from mtrain.errors import InputError
from mtrain.formats.rows import SettingNeeded


def test_an_error_reaches_another_process_whole():
    """Under torchrun, rank 0 sends its error to the others."""
    error = SettingNeeded("a.csv is unclear.", "Say so, as in", columns=[0, 1]).at("data.train")
    sent = pickle.loads(pickle.dumps(error))
    assert isinstance(sent, InputError)
    assert str(sent) == "data.train: a.csv is unclear. Say so, as in `columns: [0, 1]`."
