"""Tables as people save them, to typed columns."""
