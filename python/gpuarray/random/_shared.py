"""The module's functions: the methods of a `RandomState` that each device has one of."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from gpuarray import _core
from gpuarray._core import Device

from ._bit_generators import BitGenerator, Seed, key_and_sequence
from ._legacy import RandomState

_P = ParamSpec("_P")
_R = TypeVar("_R")

_key, _ = key_and_sequence(None)
_states: dict[Device, RandomState] = {}


def _state() -> RandomState:
    device = _core.device(None)
    return _states.get(device) or _states.setdefault(device, RandomState(_key, device=device))


def seed(seed: Seed = None) -> None:
    """Restarts the stream that this module's functions share, on every device."""
    global _key
    _key, _ = key_and_sequence(seed)
    for state in list(_states.values()):
        state.seed(_key)


def get_bit_generator() -> BitGenerator:
    """The source of this module's functions on the default device."""
    return _state()._bit_generator


def set_bit_generator(bitgen: BitGenerator) -> None:
    """Makes `bitgen` the source of this module's functions on the default device."""
    device = _core.device(None)
    _states[device] = RandomState(bitgen, device=device)


def _shared(method: Callable[Concatenate[RandomState, _P], _R]) -> Callable[_P, _R]:
    @functools.wraps(method)
    def function(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        return method(_state(), *args, **kwargs)

    signature = inspect.signature(method)
    parameters = list(signature.parameters.values())[1:]
    vars(function)["__signature__"] = signature.replace(parameters=parameters)
    function.__qualname__ = method.__name__
    return function


beta = _shared(RandomState.beta)
binomial = _shared(RandomState.binomial)
bytes = _shared(RandomState.bytes)
chisquare = _shared(RandomState.chisquare)
choice = _shared(RandomState.choice)
dirichlet = _shared(RandomState.dirichlet)
exponential = _shared(RandomState.exponential)
f = _shared(RandomState.f)
gamma = _shared(RandomState.gamma)
geometric = _shared(RandomState.geometric)
get_state = _shared(RandomState.get_state)
gumbel = _shared(RandomState.gumbel)
hypergeometric = _shared(RandomState.hypergeometric)
laplace = _shared(RandomState.laplace)
logistic = _shared(RandomState.logistic)
lognormal = _shared(RandomState.lognormal)
logseries = _shared(RandomState.logseries)
multinomial = _shared(RandomState.multinomial)
multivariate_normal = _shared(RandomState.multivariate_normal)
negative_binomial = _shared(RandomState.negative_binomial)
noncentral_chisquare = _shared(RandomState.noncentral_chisquare)
noncentral_f = _shared(RandomState.noncentral_f)
normal = _shared(RandomState.normal)
pareto = _shared(RandomState.pareto)
permutation = _shared(RandomState.permutation)
poisson = _shared(RandomState.poisson)
power = _shared(RandomState.power)
rand = _shared(RandomState.rand)
randint = _shared(RandomState.randint)
randn = _shared(RandomState.randn)
random = _shared(RandomState.random)
random_integers = _shared(RandomState.random_integers)
random_sample = _shared(RandomState.random_sample)
rayleigh = _shared(RandomState.rayleigh)
set_state = _shared(RandomState.set_state)
shuffle = _shared(RandomState.shuffle)
standard_cauchy = _shared(RandomState.standard_cauchy)
standard_exponential = _shared(RandomState.standard_exponential)
standard_gamma = _shared(RandomState.standard_gamma)
standard_normal = _shared(RandomState.standard_normal)
standard_t = _shared(RandomState.standard_t)
triangular = _shared(RandomState.triangular)
uniform = _shared(RandomState.uniform)
vonmises = _shared(RandomState.vonmises)
wald = _shared(RandomState.wald)
weibull = _shared(RandomState.weibull)
zipf = _shared(RandomState.zipf)
ranf = sample = random_sample
