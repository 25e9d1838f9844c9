"""What tells one install from another."""

import hashlib
from functools import cache
from pathlib import Path

import unseen


@cache
def release() -> str:
    """Two installs from a repository can differ and have one version."""
    package, found = Path(unseen.__file__).parent, hashlib.sha256()
    for path in sorted([*package.rglob("*.py"), *package.glob("data/**/*.*")]):
        found.update(path.read_bytes())
    return f"{unseen.__version__} ({found.hexdigest()[:16]})"
