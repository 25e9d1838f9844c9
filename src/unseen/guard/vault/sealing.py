"""The key, and the labels under it: scrypt, then AES-GCM, from the `cryptography` library."""

import hmac
import os
import secrets
from functools import lru_cache
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from unseen.common.messages import UnseenError, reading, writing_to
from unseen.corpus.storage.encoding import as_utf8

VARIABLE = "UNSEEN_VAULT_KEY"
_NONCE_BYTES, _MAX_KEY_BYTES = 12, 4096
_MIN_KEY, _MIN_UNFORESEEN = 16, 14  # characters: all, and those that no pattern foretells
_PATTERNS = "abcdefghijklmnopqrstuvwxyz 01234567890 qwertyuiop asdfghjkl zxcvbnm 1qaz2wsx3edc"
_USUAL_WORDS = "password passw0rd passphrase secret changeme letmein unseen vault admin"


def find_key(key: str | None, file: str | Path | None) -> bytes | None:
    if key is not None:
        found = os.fsencode(key)
    elif file is not None:
        with reading(f"the key file {file}"), Path(file).expanduser().open("rb") as opened:
            found = b"".join(as_utf8(opened.read(_MAX_KEY_BYTES), iter(())))
        if not found.strip():
            raise UnseenError(
                f"the key file {file} is empty", fix="its key; for a new vault, delete it"
            )
    else:
        found = os.fsencode(os.environ.get(VARIABLE, ""))
    return found.strip() or None


def no_key() -> UnseenError:
    return UnseenError("no key for the vault", fix=f"--key-file FILE, or the key in {VARIABLE}")


def refuse_guessable(key: bytes) -> None:
    """Whoever has a vault's folder can try keys at leisure."""
    text = key.decode(errors="replace").lower()
    known = f"{_PATTERNS} {_PATTERNS[::-1]} {_USUAL_WORDS} "
    foreseen = sum(text[n - 3 : n] in known + text[: n - 1] for n in range(3, len(text) + 1))
    if len(text) < _MIN_KEY or len(text) - foreseen < _MIN_UNFORESEEN:
        raise UnseenError(
            "the key for a new vault is easy to guess",
            f"it needs {_MIN_KEY} characters or more, and not mostly repeats, runs or usual words",
            fix="--key-file with a new file's name, which gets a random key",
        )


def write_new_key(file: Path) -> None:
    with writing_to(file):
        file.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            with os.fdopen(descriptor, "w") as opened:
                opened.write(secrets.token_urlsafe(32) + "\n")
                opened.flush()
                os.fsync(descriptor)
        except BaseException:
            file.unlink()  # part of a key would block the next try, or weaken it
            raise


class Seal:
    def __init__(self, key: bytes, salt: str) -> None:
        stretched = Scrypt(salt.encode(), length=64, n=2**15, r=8, p=1).derive(key)
        self._cipher, self._signing = AESGCM(stretched[:32]), stretched[32:]

    def sign(self, text: str) -> str:
        return hmac.digest(self._signing, text.encode(), "sha256").hex()

    def close(self, data: bytes, context: str) -> bytes:
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, data, context.encode())

    def open(self, sealed: bytes, context: str) -> bytes | None:
        """None if it, or the context, has been changed."""
        nonce, data = sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]
        try:
            return self._cipher.decrypt(nonce, data, context.encode())
        except (InvalidTag, ValueError):
            return None


seal_of = lru_cache(maxsize=4)(Seal)  # stretching a key is slow on purpose
