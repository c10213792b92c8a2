"""The public API is the one in api/python.txt, and has docs whose examples run.

UPDATE_API=1 pytest tests/python/test_api.py   rewrite the listing
"""

import doctest
import importlib
import inspect
import io
import os
import pickle
import pkgutil
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
import pytest

import gpuarray as xp
from gpuarray import pygpu
from gpuarray.pygpu.collectives import GpuCommCliqueId
from gpuarray.pygpu.reduction import ReductionKernel

CPU = pygpu.init("cpu")
LISTING = Path(__file__).parents[2] / "api" / "python.txt"
# Python generates these, and not in the same way in each version.
GENERATED = {"__init__", "__new__", "__repr__", "__getnewargs__", "__replace__", "__annotate__"}
GENERATED |= {"__annotate_func__", "__delattr__", "__setattr__", "__getattribute__"}
# Objects whose classes have no public name, or do not declare their attributes.
SAMPLES = {
    "gpuarray.Array.flags": xp.ones(1).flags,
    "gpuarray.Array.flat": xp.ones(1).flat,
    "gpuarray.__array_namespace_info__()": xp.__array_namespace_info__(),
    "gpuarray.finfo()": xp.finfo("float32"),
    "gpuarray.load(<npz>)": xp.load(io.BytesIO(b"PK\5\6" + bytes(18))),
    "gpuarray.mgrid": xp.mgrid,
    "gpuarray.pygpu.collectives.GpuCommCliqueId()": GpuCommCliqueId(CPU, bytes(128)),
    "gpuarray.pygpu.elemwise.arg()": pygpu.elemwise.arg("a", "int8", read=True),
    "gpuarray.pygpu.gpuarray.GpuArray.flags": pygpu.empty(1, context=CPU).flags,
    "gpuarray.pygpu.init()": CPU,
    "gpuarray.pygpu.reduction.ReductionKernel()": ReductionKernel(CPU, "i4", "0", "a + b", [True]),
    "gpuarray.r_": xp.r_,
    "gpuarray.unique_all()": xp.unique_all([1]),
    "gpuarray.unique_counts()": xp.unique_counts([1]),
    "gpuarray.unique_inverse()": xp.unique_inverse([1]),
    "<ufunc of 1>": xp.sin,
    "<ufunc of 2>": xp.add,
}


class Item(NamedTuple):
    name: str
    detail: str
    documented: object = None


def public_modules(package: ModuleType = xp) -> Iterator[ModuleType]:
    yield package
    for found in pkgutil.iter_modules(getattr(package, "__path__", [])):
        if not found.name.startswith("_"):
            yield from public_modules(importlib.import_module(f"{package.__name__}.{found.name}"))


MODULES = list(public_modules())


def signature(function: Any, *, is_method: bool = False) -> str:
    """The parameters, without annotations, which each version of Python prints in its own way."""
    parameters = list(inspect.signature(function).parameters.values())[is_method:]
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in parameters]))


def members(owner: str, kind: type, instance: object = None) -> Iterator[Item]:
    """What a class or its instance has, less what it gets from a class that is listed itself."""
    declared: dict[str, Any] = {}
    for base in reversed(kind.__mro__):
        if "._" not in base.__module__ and (base is not kind or instance is not None):
            declared = {}
        elif base.__module__.startswith("gpuarray"):
            declared |= {**dict.fromkeys(inspect.get_annotations(base)), **vars(base)}
    declared |= dict.fromkeys(getattr(instance, "__dict__", ()))
    for key, member in declared.items():
        name, is_special = f"{owner}.{key}", key.startswith("__")
        if key in GENERATED or (key.startswith("_") and not is_special):
            continue
        if isinstance(member, property) or inspect.isgetsetdescriptor(member):
            if key not in ("__dict__", "__weakref__"):
                yield Item(name, " (can be set)" if getattr(member, "fset", None) else "", member)
        elif isinstance(member, classmethod | staticmethod):
            yield Item(name, f"{signature(getattr(kind, key))} of the class", getattr(kind, key))
        elif callable(member) and is_special:
            detail = signature(member, is_method=True) if inspect.isfunction(member) else ""
            yield Item(name, detail)
        elif callable(member):
            yield Item(name, signature(member, is_method=True), member)
        elif not is_special or key == "__array_priority__":
            yield Item(name, "")


def described(name: str, value: Any) -> Iterator[Item]:
    home = f"{getattr(value, '__module__', '')}.{getattr(value, '__name__', '')}"
    key = name.rpartition(".")[2]
    if any(value is vars(other).get(key, ...) for other in (np, np.linalg, ml_dtypes)):
        yield Item(name, " (ml_dtypes')" if key == "bfloat16" else " (NumPy's)")
    elif not home.startswith("gpuarray") or not hasattr(value, "__name__"):
        yield Item(name, "")
    elif home != name:
        yield Item(name, f" = {home}")
    elif isinstance(value, xp.ufunc):
        yield Item(name, f": <ufunc of {value.nin}>", value)
    elif inspect.isclass(value):
        is_made = any(inspect.isfunction(getattr(value, m)) for m in ("__init__", "__new__"))
        detail = signature(value) if is_made and value is not xp.ufunc else ""
        bases = [b for b in value.__mro__[1:-1] if "._" not in b.__module__]
        yield Item(name, f"{detail}: " + " < ".join(["class", *(b.__name__ for b in bases)]), value)
        yield from members(name, value)
    else:
        yield Item(name, signature(value), value)


def items() -> Iterator[Item]:
    for module in MODULES:
        yield Item(module.__name__, ": module", module)
        for key in dir(module):
            is_special = key in ("__version__", "__array_api_version__")
            is_module = any(getattr(module, key) is other for other in MODULES)
            if (is_special or key[0] != "_") and not is_module:
                yield from described(f"{module.__name__}.{key}", getattr(module, key))
    for name, sample in SAMPLES.items():
        yield Item(name, signature(sample) if callable(sample) else ": object", type(sample))
        yield from members(name, type(sample), sample)
    device = xp.device("cpu")
    yield from (Item(f"gpuarray.Device.info[{key!r}]", "") for key in device.info)
    yield from (Item(f"gpuarray.Device.stats()[{key!r}]", "") for key in device.stats())


ITEMS = sorted(items(), key=lambda item: (item.name, item.detail))
DOCS = {item.name: item.documented.__doc__ for item in ITEMS if item.documented is not None}
# Aliases and methods share a docstring, whose examples need to run only once.
EXAMPLES = {doc: name for name, doc in DOCS.items() if ">>>" in (doc or "")}


def test_the_api_is_the_listed_one() -> None:
    listing = "".join(f"{item.name}{item.detail}\n" for item in ITEMS)
    if os.environ.get("UPDATE_API") == "1":
        LISTING.write_text(listing)
    assert listing.splitlines() == LISTING.read_text().splitlines()


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_a_module_shows_only_what_it_declares(module: ModuleType) -> None:
    shown = {key for key in dir(module) if not key.startswith("_")}
    assert shown == {*module.__all__, *["eval", "scipy", "typing"] * (module is xp)}


def test_every_item_has_a_docstring() -> None:
    assert [name for name, doc in DOCS.items() if not doc] == []


def test_help_shows_type_aliases_by_name() -> None:
    functions = [item.documented for item in ITEMS if inspect.isfunction(item.documented)]
    assert xp.sum in functions and "a: 'ArrayLike'" in str(inspect.signature(xp.sum))
    assert [f for f in functions if "_SupportsArray" in str(inspect.signature(f))] == []


def test_pickles_name_no_private_module() -> None:
    for value in (
        xp.sum,
        xp.linalg.QRResult,
        xp.finfo,
        xp.device,
        xp.DeviceError,
        xp.kernel.Grid(1, 2),
    ):
        assert b"._" not in pickle.dumps(value)
        assert pickle.loads(pickle.dumps(value)) == value


@pytest.mark.parametrize(("doc", "name"), EXAMPLES.items(), ids=EXAMPLES.values())
def test_examples(doc: str, name: str) -> None:
    names = {"gpuarray": xp} | {key: getattr(xp.kernel, key) for key in xp.kernel.__all__}
    test = doctest.DocTestParser().get_doctest(doc, names, name, None, None)
    assert doctest.DocTestRunner().run(test) == (0, len(test.examples))
