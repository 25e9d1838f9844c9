"""The command line. Arguments come in, and printed results and exit codes go out.

Start at `app.py`. Each command calls the function of the same name.
"""
