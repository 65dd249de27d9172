"""Where the engine meets its libraries' conventions and quirks."""

import joblib
import numpy as np
import psutil
import pytest
from sklearn.base import clone

from nsom_engine import Imputer
from nsom_engine.support.memory import bytes_left
from tests.files.samples import returns, sheet_of

GAPPY = returns().to_numpy()


def settings_of(**parameters):
    imputer = clone(Imputer("mean", **parameters)).fit(GAPPY)
    assert np.isfinite(imputer.transform(GAPPY)).all()
    return imputer.fitted_.settings


def test_random_state_means_what_it_does_in_scikit_learn():
    assert settings_of(random_state=7).seed == 7
    seeds = [settings_of(random_state=np.random.RandomState(at)).seed for at in (1, 1, 2)]
    assert seeds[0] == seeds[1] != seeds[2]
    assert len({settings_of(random_state=None).seed for _ in range(3)}) > 1


def test_n_jobs_means_what_it_does_in_scikit_learn():
    cores = joblib.cpu_count()
    threads = [settings_of(n_jobs=jobs).threads for jobs in (None, 3, -1, -2, -1000)]
    assert threads == [None, 3, cores, max(cores - 1, 1), 1]


def test_free_memory_is_known_without_performance_counters(monkeypatch):
    def failing():
        raise RuntimeError("PdhAddEnglishCounterW failed.")

    monkeypatch.setattr(psutil, "swap_memory", failing)
    assert 0 < bytes_left() <= psutil.virtual_memory().total


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("words", ["encoding: cp1252", "charset=windows-1252", "coding: utf-8"])
def test_words_in_a_file_do_not_choose_its_encoding(words, encoding):
    text = f"Saved with {words}\n" + returns().rename(columns={"Alder": "Café"}).to_csv()
    sheet = sheet_of(text.encode(encoding))
    assert (sheet.frame.columns[0], sheet.options.encoding) == ("Café", encoding)
    # A project keeps the encoding that it was read with.
    assert sheet_of(text, encoding="cp1252").frame.columns[0] == "CafÃ©"
