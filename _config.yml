title: Perception, replicated
author: The percept_utils contributors
copyright: "2027"
only_build_toc_files: true
# The notebooks are generated for Colab; the .md files are the source.
exclude_patterns: [".*", "**/*.ipynb", data, dist, percept_utils, tests, tools]

execute:
  execute_notebooks: cache
  timeout: 900
  allow_errors: false
  stderr_output: error

# `make address URL=...` sets this.
repository:
  url: ""
  branch: main

html:
  home_page_in_navbar: true

sphinx:
  local_extensions:
    tools.observer: .
    tools.pages: .
  extra_extensions: [sphinx.ext.autodoc]
  config:
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    nb_merge_streams: true
    myst_heading_anchors: 2
    autodoc_typehints: none
    autodoc_member_order: bysource
    default_role: literal
    nitpick_ignore_regex: [["py:class", "pandas.*|.*Probit"]]
    html_static_path: [book/static]
    html_css_files: [book.css]
    html_context:
      default_mode: light
