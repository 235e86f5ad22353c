from typing import Any


def _unstable(owner: Any, member: str) -> Any:
    """A member that the SDK may drop in a minor release."""
    if not hasattr(owner, member):
        advice = "Install a version that the project's requirements allow."
        raise RuntimeError(f"This MCP SDK has no `{member}`. {advice}")
    return getattr(owner, member)


def _core_of(server: Any) -> Any:
    is_standalone = hasattr(server, "add_provider")
    return _unstable(server, "_mcp_server") if is_standalone else server
