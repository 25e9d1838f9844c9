"""What every package may use, and that knows of none: messages, arguments and the release."""
