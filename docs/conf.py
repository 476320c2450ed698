"""The docs site. Its root is the repository's, so that the pages' links work as they are."""

import re
from pathlib import Path

import tumorlab

project = "tumorlab"
release = tumorlab.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]

root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/**"]
exclude_patterns = [".*", "build", "docs/_*"]
# In full, since autosummary would start from the root and the theme from this folder.
templates_path = [str(Path(__file__).with_name("_templates"))]
myst_heading_anchors = 4
highlight_language = "none"
# Smart quotes would turn the two hyphens of an option into a dash.
smartquotes = False

default_role = "py:obj"
autosummary_ignore_module_all = False
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
# Fields show their types. A parameter's is in its docstring, and is not repeated.
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented"
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"tumorlab {release}"
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_copy_source = html_show_copyright = False

# Users are given these and never make them, so their constructors are not shown.
RETURNED = tuple(f"tumorlab.{n}" for n in ("Finding", "Model", "Run", "results.", "statistics."))
# Methods for tumorlab's own callers.
INTERNAL = {"read", "score_part"}


def add_contents(app, page, source):
    if page == root_doc:
        source[0] += "\n" + Path(app.confdir, "_contents.txt").read_text("utf-8")


def tidy_signature(app, what, name, obj, options, signature, returns):
    if what == "class" and name.startswith(RETURNED):
        return "", None
    if signature and "<function " in signature:
        return re.sub(r"<function (\w+)>", r"\1", signature), returns
    return None


def link_types(app, what, name, obj, options, lines):
    # numpydoc's own links need intersphinx, and so the network.
    ours = r"(^| : |of )(CountsAndMetrics|Finding|Model|Option|Results|Run)$"
    lines[:] = [re.sub(ours, r"\1:class:`.\2`", line) for line in lines]


def hide_internal(app, what, name, obj, skip, options):
    return name in INTERNAL or None


def copy_front_page(app, error):
    if not error:
        Path(app.outdir, "README.html").copy(Path(app.outdir, "index.html"))


def setup(app):
    app.connect("source-read", add_contents)
    app.connect("autodoc-process-signature", tidy_signature, priority=100)
    app.connect("autodoc-process-docstring", link_types, priority=100)
    app.connect("autodoc-skip-member", hide_internal)
    app.connect("build-finished", copy_front_page)
