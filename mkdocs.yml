# The documentation site. `make docs` builds it into site/.
site_name: pyramid-envs
site_description: Five tabletop games as reinforcement-learning environments
use_directory_urls: false  # so that the links work when site/index.html is opened as a file

nav:
  - Home: index.md
  - Tutorials:
      - Train your first agent: first-agent.md
      - Add a game of your own: adding-a-game.md
      - Bring your own network or bot: bring-your-own.md
  - Guides:
      - Environments: environments.md
      - Games with secrets: secrets.md
      - Training: training.md
      - Any stable-baselines3 algorithm: sb3.md
      - Value learning and search: value-learning.md
      - Sweeps and Ray: sweeps.md
      - Bots: bots.md
      - Language models: language-models.md
      - Evaluation and tournaments: evaluation.md
      - The benchmark: benchmark.md
      - Playing and watching: watching.md
      - Analysing a game: analysis.md
  - Games:
      - Rules common to all: rules.md
      - games/snowman_meltdown.md
      - games/snowball_fight.md
      - games/snowman.md
      - games/freeze_tag.md
      - games/martianopoly.md
  - Results:
      - Shipped agents: agents.md
      - Performance: performance.md
  - Development:
      - Contributing: contributing.md
      - Architecture: architecture.md
      - Changelog: changelog.md
  - Reference:
      - Glossary: glossary.md
      - Config keys: config.md
      - File formats and compatibility: formats.md
      - Python API:
          - Overview: api.md
          - api/environments.md
          - api/games.md
          - api/bots.md
          - api/evaluation.md
          - api/training.md
          - api/kit.md

# A broken link or anchor, or a page that is missing from `nav`, fails the build.
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: /repository/

theme:
  name: material
  font: false  # or each page would fetch fonts from another host
  features: [navigation.sections, navigation.footer, content.code.copy, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

hooks: [tools/site_pages.py]
watch: [README.md, CONTRIBUTING.md, CHANGELOG.md, pyramid_envs, training]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., training]
          options:
            docstring_style: google
            docstring_section_style: list
            docstring_options: {returns_multiple_items: false, returns_named_value: false}
            filters: ["!^_"]
            members_order: source
            group_by_category: false
            merge_init_into_class: true
            separate_signature: true
            show_overloads: false
            show_root_heading: true
            show_bases: false
            show_labels: false
            show_source: false
