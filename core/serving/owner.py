"""Who owns a server: whoever holds its token. Where a request comes from proves nothing."""

import hmac
import secrets
from collections.abc import Mapping

TOKEN_VARIABLE = "HEADSCOPE_TOKEN"


def choose_token(environment: Mapping[str, str]) -> str:
    """The token that the user has set, or a new one."""
    return environment.get(TOKEN_VARIABLE, "").strip() or secrets.token_urlsafe(18)


class Door:
    """Gives a browser a key in return for the token. The browser keeps only the key, which signing out cancels."""

    def __init__(self, token: str) -> None:
        self._token = _as_bytes(token)
        self._cancelled: set[str] = set()

    def sign_in(self, token: str) -> str | None:
        """A new key, or None if this is not the token."""
        return self._key(secrets.token_hex(8)) if hmac.compare_digest(_as_bytes(token.strip()), self._token) else None

    def admits(self, key: str) -> bool:
        genuine = self._key(key.partition(".")[0])
        return hmac.compare_digest(_as_bytes(key), _as_bytes(genuine)) and key not in self._cancelled

    def sign_out(self, key: str) -> None:
        if self.admits(key):
            self._cancelled.add(key)

    def _key(self, serial: str) -> str:
        # Signed and not stored, so that a key outlives a restart with the same token.
        return f"{serial}.{hmac.new(self._token, _as_bytes(serial), 'sha256').hexdigest()}"


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="replace")
