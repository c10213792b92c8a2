"""Introduces our arrays to libraries that have no entry point for it, without loading them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from gpuarray._support.errors import warn

Action = Callable[[Any], None]


def _act(action: Action, module: ModuleType) -> None:
    try:
        action(module)
    except (AttributeError, TypeError) as error:
        # A version that has changed its insides must still import.
        warn(f"gpuarray could not register its arrays with {module.__name__}: {error}", UserWarning)


class _Loader:
    """A module's own loader, followed by an action."""

    def __init__(self, loader: Any, action: Action) -> None:
        self._loader, self._action = loader, action

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _act(self._action, module)


class _Finder:
    """Leaves every module to the other finders, and only wraps the loaders of a few."""

    def __init__(self, actions: dict[str, Action]) -> None:
        self._actions = actions
        self._seeking: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        # Another finder of this kind may ask us in turn.
        if name not in self._actions or name in self._seeking:
            return None
        self._seeking.add(name)
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            spec: Any = next(filter(None, (f.find_spec(name, path, target) for f in finders)), None)
        finally:
            self._seeking.discard(name)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader, self._actions[name])
        found: ModuleSpec | None = spec
        return found


def when_imported(actions: dict[str, Action]) -> None:
    """Calls each action with the module of its name, now or as soon as that has been imported."""
    sys.meta_path.insert(0, _Finder(actions))
    for name, action in actions.items():
        if (module := sys.modules.get(name)) is not None:
            _act(action, module)
