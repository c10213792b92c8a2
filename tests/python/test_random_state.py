"""A generator can be copied, stored and resumed, and what an earlier release stored still loads."""

import copy
import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import gpuarray as xp

# `default_rng(2026)` after a draw and a spawn, and `RandomState([1, 2])` after a draw, both on a
# device "cuda99", in format 1. Never rewrite these.
PICKLE_V1 = Path(__file__).with_name("generators_v1.pickle")
STATE_V1 = (
    '{"bit_generator": "Philox", "version": 1, "state": {"key": 2026, "draws": 1, "children": 1}}'
)
TUPLE_V1 = ("Philox", [2026, 0, 1, 0, 1, 0], 1, 0, 0.0)
NEXT_V1 = [145527674, 41531022, 647793290]


def future(rng: Any) -> list[Any]:
    child = xp.random.default_rng(rng).spawn(1)[0]
    return [rng.random(3).tolist(), rng.poisson(40, 3).tolist(), child.random().item()]


def test_format_1_still_loads() -> None:
    pickled, old = pickle.loads(PICKLE_V1.read_bytes())
    assigned, legacy = xp.random.default_rng(), xp.random.RandomState()
    assigned.bit_generator.state = json.loads(STATE_V1)
    legacy.set_state(TUPLE_V1)
    for rng in [pickled, assigned, xp.random.default_rng(legacy)]:
        assert rng.device == xp.default_device()
        assert [*rng.integers(10**9, size=2).tolist(), rng.spawn(1)[0].integers(10**9)] == NEXT_V1
    again = xp.random.RandomState([1, 2])
    again.rand()
    assert type(old) is xp.random.RandomState and future(old) == future(again)


@pytest.mark.parametrize("kind", [xp.random.Generator, xp.random.RandomState])
def test_a_copy_goes_on_with_the_same_numbers(kind: Any) -> None:
    rng = kind(xp.random.PCG64(2**70))
    future(rng)
    pickles = [pickle.dumps(rng, protocol) for protocol in range(2, pickle.HIGHEST_PROTOCOL + 1)]
    assert not any(b"._" in each or b"numpy" in each for each in pickles)
    copies = [copy.deepcopy(rng), *map(pickle.loads, pickles)]
    want = future(rng)
    for other in copies:
        assert type(other) is kind and future(other) == want
        assert xp.random.default_rng(other).bit_generator.seed_seq.entropy == 2**70


def test_generators_share_a_bit_generator_as_numpys_do() -> None:
    bits, alone = xp.random.MT19937(5), xp.random.default_rng(5)
    pair = [xp.random.Generator(bits), copy.copy(xp.random.Generator(bits))]
    assert pair[0].bit_generator is pair[1].bit_generator is bits
    for rng in pickle.loads(pickle.dumps(pair)):
        assert rng.random() == alone.random()
    assert copy.copy(bits).random_raw() == bits.random_raw()


def test_a_pickle_keeps_its_device() -> None:
    rng = xp.random.Generator(xp.random.SFC64(1), device="cpu")
    assert pickle.loads(pickle.dumps(rng)).device == rng.device == xp.device("cpu")


def test_states_are_restored() -> None:
    rng = xp.random.default_rng(2**64 - 1)
    state, want = json.dumps(rng.bit_generator.state), future(rng)
    rng.bit_generator.state = json.loads(state)
    assert future(rng) == want
    for owner in [xp.random.RandomState(), xp.random]:
        for legacy in (True, False):
            state, want = owner.get_state(legacy), owner.beta(1, 2, 3).tolist()
            owner.set_state(state)
            assert owner.beta(1, 2, 3).tolist() == want


def test_a_later_or_foreign_state_is_refused() -> None:
    rng = xp.random.RandomState(1)
    good = rng.get_state(legacy=False)
    for state, words in [
        (good | {"version": 2}, r"in format 2, .* upgrade gpuarray"),
        (("Philox", [0] * 8, 2), "upgrade gpuarray"),
        (np.random.Philox(1).state, "not the state of one of gpuarray's"),
        (np.random.RandomState(1).get_state(), "not the state of one of gpuarray's"),
        (good | {"state": {"key": 1}}, "damaged"),
        (good | {"state": good["state"] | {"key": 2**64}}, "damaged"),
        (good | {"state": None}, "damaged"),
    ]:
        with pytest.raises(ValueError, match=words):
            rng.set_state(state)
    with pytest.raises(TypeError, match="must be a dict"):
        rng.set_state(5)
    assert rng.get_state(legacy=False) == good
    later = PICKLE_V1.read_bytes().replace(b"version\x94K\x01", b"version\x94K\x02")
    with pytest.raises(pickle.UnpicklingError, match="upgrade gpuarray"):
        pickle.loads(later)


def test_numpys_ways_to_seed_give_our_stream() -> None:
    random, want = xp.random, future(xp.random.default_rng(9))
    for kind in [random.MT19937, random.PCG64, random.PCG64DXSM, random.Philox, random.SFC64]:
        assert future(random.Generator(kind(9))) == want
    assert future(random.Generator(random.Philox(key=9))) == future(random.RandomState(9)) == want
    unseeded = random.default_rng()
    assert future(random.default_rng(unseeded.bit_generator.seed_seq.entropy)) == future(unseeded)
    for make in [np.random.default_rng, np.random.MT19937, np.random.RandomState]:
        theirs = make(9)
        first, second = (future(random.default_rng(theirs)) for _ in range(2))
        assert future(random.default_rng(make(9))) == first != second


def test_parallel_streams_differ() -> None:
    bits = xp.random.PCG64(9)
    streams = [bits, bits.jumped(), bits.jumped(2), bits.jumped(2**64), *bits.spawn(2)]
    streams += [xp.random.PCG64(9).advance(n) for n in (1, 2**60, 2**127)]
    streams += map(xp.random.PCG64, xp.random.SeedSequence(9).spawn(2))
    assert bits.jumped().jumped().state == bits.jumped(2).state
    assert len({int(each.random_raw()) for each in streams}) == 11
    assert xp.random.Philox(9, counter=1).state["state"] == dict(key=9, draws=1, children=0)


def test_the_modules_bit_generator_can_be_replaced() -> None:
    before, bits = xp.random.get_bit_generator(), xp.random.PCG64(9)
    xp.random.set_bit_generator(bits)
    assert xp.random.rand() == xp.random.default_rng(9).random()
    assert xp.random.get_bit_generator() is bits
    xp.random.set_bit_generator(before)
