from typing import Any

from anyio.abc import ObjectReceiveStream


class InOwnContext(ObjectReceiveStream[Any]):
    """Lets handlers see the context variables that `server.run` sees."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    async def receive(self) -> Any:
        """Return a message, without the context of whoever sent it."""
        return await self._stream.receive()

    async def aclose(self) -> None:
        """Close the stream."""
        await self._stream.aclose()
