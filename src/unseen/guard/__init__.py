"""Guards a test set: the audit, the split and the vault."""
