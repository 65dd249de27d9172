"""One limit on threads holds for every pool."""

import threading
import time

import pytest

from nsom_engine.support import threads
from nsom_engine.support.progress import Progress


def own_thread(*_):
    time.sleep(0.005)
    return threading.get_ident()


def in_pieces():
    return threads.on_every_core(own_thread, range(12), Progress())


def in_a_run():
    with threads.running(0, None, Progress()) as context:
        return list(context.each(own_thread, range(12)))


def behind_patiently():
    return threads.patiently(in_pieces, Progress())


@pytest.mark.parametrize("work", [in_pieces, in_a_run, behind_patiently])
def test_a_limit_holds_inside_its_block_only(work, monkeypatch):
    monkeypatch.setattr(threads, "_cores", lambda: 4)
    with threads.limited_to(1), threads.limited_to(None):
        assert len(set(work())) == 1
    assert len(set(work())) > 1
