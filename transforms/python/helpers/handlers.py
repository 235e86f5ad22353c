import functools
import inspect
from collections.abc import Callable
from typing import Any


def _on_event_loop(fn: Any) -> Any:
    """The SDK would run a `def` handler in a worker thread, beside others."""

    @functools.wraps(fn)
    async def handler(*args: Any, **kwargs: Any) -> Any:
        result = fn(*args, **kwargs)
        return await result if inspect.isawaitable(result) else result

    return handler if inspect.isroutine(fn) else fn


def _registering(register: Any, adapt: Any) -> Callable[[Any], Any]:
    """Register an adapted function, and leave the name to the original."""

    def decorator(fn: Any) -> Any:
        register(adapt(fn))
        return fn

    return decorator
