"""Before `watch` passes a gate, it reads what has already arrived, on every platform."""

import errno
import os
import select
import sys

import pytest

from catoni_cli.errors import InputError
from catoni_cli.reading.text.pipes import ReadAhead
from tests.conftest import lines

GATE = "watch - --binary --at-least 0.5 --format csv"
GOOD_START, BAD_REST = lines([1] * 2000), lines([0] * 20_000)


@pytest.fixture
def pipe(monkeypatch):
    """Standard input becomes an open pipe, on which `select` fails as on Windows."""

    def only_sockets(*arguments):
        raise OSError(errno.ENOTSOCK, "not a socket")

    monkeypatch.setattr(select, "select", only_sockets)
    read_end, write_end = os.pipe()
    with open(read_end, "rb") as reader, open(write_end, "wb", 0) as writer:
        monkeypatch.setattr(sys, "stdin", reader)
        yield writer


@pytest.fixture
def send_late(pipe, monkeypatch):
    """Have some text arrive at the last moment: once the gate is about to pass."""

    def send(text):
        at_hand = ReadAhead.without_waiting

        def after_writing(read_ahead, items):
            pipe.write(text.encode())
            return at_hand(read_ahead, items)

        monkeypatch.setattr(ReadAhead, "without_waiting", after_writing)

    return send


def test_a_sorted_stream_is_refused(catoni, pipe, send_late):
    pipe.write(GOOD_START.encode())
    send_late(BAD_REST)
    outcome = catoni(GATE)
    assert outcome.code == 2
    assert "order" in outcome.err
    assert os.get_blocking(sys.stdin.fileno())


@pytest.mark.parametrize("rest", ["", "1\n" * 50, "1\n1e"], ids=len)
def test_a_gate_passes_without_waiting_for_an_open_pipe(catoni, pipe, send_late, rest):
    pipe.write(GOOD_START.encode())
    send_late(rest)
    assert catoni(GATE).code == 0
    assert os.get_blocking(sys.stdin.fileno())


def test_no_gate_passes_where_it_cannot_read_ahead(catoni, pipe, monkeypatch):
    monkeypatch.delattr(os, "get_blocking")  # as in Python 3.11 on Windows
    pipe.write(GOOD_START.encode())
    outcome = catoni(GATE)
    assert outcome.code == 2
    assert "cannot read ahead in this input" in outcome.err
    assert "give a FILE" in outcome.err
    assert catoni(GATE.replace(" - ", " "), GOOD_START).code == 0


def test_an_endless_writer_is_followed_for_one_megabyte(pipe):
    read_ahead = ReadAhead()
    stream = read_ahead.attach(sys.stdin)

    def endless_blocks():
        while True:
            pipe.write(bytes(4096))
            yield stream.read1(4096)

    assert sum(map(len, read_ahead.without_waiting(endless_blocks()))) == 1 << 20
    assert not read_ahead.ended


def test_a_fault_counts_once_the_input_has_ended(pipe):
    read_ahead = ReadAhead()
    stream = read_ahead.attach(sys.stdin)
    pipe.close()

    def faulty_blocks():
        yield stream.read()
        raise InputError("a closing total")

    with pytest.raises(InputError, match="closing total"):
        list(read_ahead.without_waiting(faulty_blocks()))
