import functools
import hashlib
import os
import sys


@functools.cache
def _signing_key() -> bytes:
    """Signs what clients carry between requests. Instances must share it."""
    secret = os.environ.get("MCP_STATE_KEY")
    # if: shared-key
    if not secret:
        sys.stderr.write("MCP_STATE_KEY is not set, so instances disagree.\n")
    return hashlib.sha256(secret.encode()).digest() if secret else os.urandom(32)
