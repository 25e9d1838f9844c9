"""The scripts that make the built-in grade boundaries."""
