"""The command that makes a scan again."""

import shlex

from unseen.results.summary import Summary

_FLAGS = {"canaries": "--canary"}


def flags_of(summary: Summary) -> dict[str, object]:
    used = summary.settings
    options = {
        "against": used.against,
        "depth": used.depth,
        "stage": [f"{name}={path}" for name, paths in used.stages.items() for path in paths],
        "text_field": used.text_fields,
        "doc_id_field": used.doc_id_field,
        **used.options,
    }
    return {_FLAGS.get(n, "--" + n.replace("_", "-")): value for n, value in options.items()}


def command_of(summary: Summary, redact: bool) -> str:
    words = ["unseen", "scan", *summary.settings.corpus]
    for flag, value in flags_of(summary).items():
        if isinstance(value, bool):
            words.append(flag if value else flag.replace("--", "--no-"))
        elif value is not None and not (redact and flag == "--canary"):
            for each in value if isinstance(value, list) else [value]:
                words += [flag, str(each)]
    return shlex.join(words)
