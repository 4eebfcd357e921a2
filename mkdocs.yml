site_name: seqaudit
theme: readthedocs
strict: true
validation:
  anchors: warn
  omitted_files: warn

nav:
  - Overview: index.md
  - Questions:
      - Its own answers: predict.md
      - The rule: extract.md
      - Faults: check.md
      - Proof and repair: proof.md
      - Counting: counting.md
      - Language models: probabilistic.md
      - Probing: probing.md
      - Minimal pairs: syntax.md
      - Tests from treebanks: treebank.md
      - Filters and omission: decisions.md
      - Context: context.md
      - Shortcuts: shortcuts.md
      - An audit from end to end: walkthrough.md
  - Experiments:
      - Training: training.md
      - Sweeps: sweep.md
      - Reproductions: reproduce.md
      - Benchmarks: benchmarks.md
  - Reference:
      - Models: models.md
      - Inputs: inputs.md
      - Results: results.md
      - Python: api.md
      - Formats: formats.md
      - Limits: limits.md
      - GPU: gpu.md
      - Contributing: contributing.md

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_source: false
            separate_signature: true
            show_signature_annotations: true
            docstring_section_style: list
            docstring_options:
              warn_missing_types: false
              warn_unknown_params: false
