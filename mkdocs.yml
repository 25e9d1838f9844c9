site_name: unseen
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: "*.py"
validation:
  omitted_files: warn
  anchors: warn
nav:
  - index.md
  - Jobs: [scan.md, boundary.md, lab.md, audit.md, vault.md]
  - Reference: [architecture.md, formats.md, figures.md]
  - More on the boundary: [boundary-fitting.md, boundary-figures.md]
  - More on the lab: [lab-probes.md, lab-results.md]
  - More on the scan:
      - inputs.md
      - output.md
      - report.md
      - clean.md
      - rescore.md
      - pipelines.md
      - long-runs.md
      - checks.md
      - judge.md
      - deep.md
      - expand.md
      - method.md
      - translation.md
