site_name: hsrec-geo
use_directory_urls: false  # so that the pages open from the disk
exclude_docs: scripts/

theme:
  name: material
  font: false  # no request leaves the page
  features: [navigation.sections, content.code.copy]
extra_css: [style.css]
extra:
  polyfills: [iframe-worker.js]  # under this name, or the offline plugin would fetch one

nav:
  - Using:
      - index.md
      - data.md
      - files.md
      - datasets.md
      - models.md
      - baselines.md
      - equations.md
      - settings.md
      - explanations.md
      - serving.md
      - server.md
      - comparing.md
      - cli.md
      - limits.md
      - migrating.md
  - Building on it:
      - extending.md
      - sampler.md
      - architecture.md
  - API:
      - api.md
      - api/recommender.md
      - api/data.md
      - api/serving.md
      - api/explain.md
      - api/study.md
      - api/transforms.md
      - api/models.md
      - api/sampler.md
      - api/loader.md
      - api/nn.md
  - Measurements:
      - results.md
      - papers.md
      - speed.md
      - scale.md
      - peers.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - admonition
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search:
      separator: '[\s\-,:;!=\[\]()"/]+|\.(?!\d)|&[lg]t;'
  - offline
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            allow_inspection: false
            docstring_options: {returns_multiple_items: false, returns_named_value: false}
            docstring_section_style: list
            extensions: [docs/scripts/docstrings.py]
            heading_level: 2
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false
