"""LLM-as-a-judge evaluation: length control, honest intervals, and checks of the judge against people.

What `__all__` lists is public, here and in `jobs` and `results`. Every other module is private.
Names load on first use, which keeps the command line quick to start.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from judgekit._public import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        import importlib
        import importlib.util

        if name in ("jobs", "results"):
            return importlib.import_module(f"judgekit.{name}")
        # `from judgekit import records` asks here first, and must not load everything.
        if name != "__all__" and (name.startswith("_") or importlib.util.find_spec(f"judgekit.{name}")):
            raise AttributeError(name)
        public = importlib.import_module("judgekit._public")
        if name not in ("__all__", *public.__all__):
            raise AttributeError(f"module 'judgekit' has no attribute {name!r}")
        return getattr(public, name)

    def __dir__() -> list[str]:
        return list(__getattr__("__all__"))
