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
  - tutorial.md
  - Scan: [scan.md, report.md, clean.md, again.md, authors.md, rescore.md, checks.md, pipelines.md, long-runs.md]
  - Look harder: [deep.md, judge.md, expand.md]
  - Bound: [boundary.md, boundary-fitting.md]
  - Measure: [lab.md, lab-probes.md, lab-detect.md]
  - Guard: [audit.md, vault.md]
  - Reference: [glossary.md, inputs.md, benchmarks.md, output.md, formats.md, method.md]
  - Results: [figures.md, boundary-figures.md, lab-results.md]
  - Contribute: [architecture.md, extending.md, data.md]
