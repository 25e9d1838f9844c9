site_name: unseen
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: "*.py"
validation:
  omitted_files: warn
  anchors: warn
hooks: [docs/reference.py]
nav:
  - index.md
  - tutorial.md
  - Scan: [scan.md, inputs.md, scale.md, method.md]
  - The other jobs: [boundary.md, lab.md, guard.md]
  - figures.md
  - Reference: [reference/commands.md, reference/python.md, reference/records.md, reference/names.md]
  - glossary.md
  - architecture.md
