"""Write the API reference from the docstrings: python docs/reference.py [OUTPUT]."""

import inspect
import re
import sys
import textwrap
from functools import cached_property
from pathlib import Path

import labelings as lb
from labelings.models.model import Given, Model
from labelings.results import Displayed
from labelings.studies.uniformity import Finding

MODULES = [lb, lb.statistics, lb.families, lb.graphs, lb.learners, lb.plots, lb.estimators]
INTRODUCTION = """# API reference

`python docs/reference.py` writes this page from the docstrings, so edit those. The tests run every
example from the repository's root, after `import labelings as lb` and `import numpy as np`.
For the command's verbs and flags, see `labelings --help`."""
VERBS = """## Every model

`Neuron`, `Network`, `Arrangement`, `FiniteClass` and the result of `given` all have these."""
RESULTS = """## Results

The calls above return these. Their members are public, and their class names are not."""
SECTION = re.compile(r"^(Args|Attributes|Raises|Returns|Example):\n((?:(?:    .*)?\n)+)", re.M)


def is_ours(thing):
    return thing.__module__.partition(".")[0] == "labelings"


def prose(thing):
    """A docstring in Markdown."""

    def section(found):
        title, body = found[1], textwrap.dedent(found[2]).strip()
        if title == "Example":
            return f"```pycon\n{body}\n```\n\n"
        entries = re.sub(r"^([\w*][\w*, ]*): ", r"- `\1`: ", body, flags=re.M)
        return f"{title.replace('Args', 'Arguments')}:\n\n{entries}\n\n"

    return SECTION.sub(section, f"{inspect.getdoc(thing) or ''}\n").strip()


def call(name, function):
    """A signature without annotations, whose spelling depends on the libraries' versions."""
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    text = textwrap.fill(f"{name}{inspect.Signature(bare)}", 100, subsequent_indent="    ")
    return f"```text\n{text}\n```"


def link(name, text=None):
    return f"[`{text or name}`](#{name.replace('.', '').lower()})"


def members(name, kind, described):
    """A member that classes share is described under the first, and linked from the rest."""
    shared, own = [], []
    for word in (word for word in dir(kind) if not word.startswith("_")):
        member = inspect.getattr_static(kind, word)
        is_property = isinstance(member, property | cached_property)
        if not (is_property or inspect.isfunction(member)):
            continue
        if not is_ours(next(base for base in kind.__mro__ if word in vars(base))):
            continue
        if member in described:
            shared.append(link(described[member]))
            continue
        described[member] = f"{name}.{word}"
        own += [f"#### {name}.{word}", "" if is_property else call(word, member), prose(member)]
    return [textwrap.fill(f"Also has {', '.join(shared)}.", 100) if shared else "", *own]


def result_types(kind=Displayed):
    return {found for below in kind.__subclasses__() for found in {below, *result_types(below)}}


def page():
    exported = {m: {name: getattr(m, name) for name in m.__all__} for m in MODULES}
    blocks = [INTRODUCTION, "| Module | Names |\n|---|---|"]
    described, names = {}, {}
    blocks += [VERBS, *members("Model", Model, described)]
    for module, things in exported.items():
        prefix = f"{module.__name__}.".replace("labelings", "lb")
        links = ", ".join(link(prefix + name, name) for name in things)
        blocks[1] += f"\n| `{prefix[:-1]}` | {links} |"
        blocks += [f"## {module.__name__}", prose(module)]
        for name, thing in things.items():
            is_class, names[thing] = inspect.isclass(thing), prefix + name
            is_made_for_you = is_class and issubclass(thing, Exception | Displayed)
            blocks += [f"### {prefix}{name}", "" if is_made_for_you else call(name, thing)]
            blocks += [prose(thing), *(members(name, thing, described) if is_class else [])]
    blocks.append(RESULTS)
    results = sorted(
        {Given, Finding, *result_types()} - set(names),
        key=lambda kind: (len(kind.__mro__), kind.__name__),
    )
    names |= {kind: kind.__name__ for kind in results}
    for kind in results:
        bases = [link(names[base]) for base in kind.__bases__ if base in names]
        # A dataclass without a docstring is given its signature as one.
        has_prose = kind.__doc__ and not kind.__doc__.startswith(f"{kind.__name__}(")
        blocks += [f"### {kind.__name__}", f"Extends {' and '.join(bases)}." if bases else ""]
        blocks += [prose(kind) if has_prose else "", *members(kind.__name__, kind, described)]
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    output = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_suffix(".md")
    output.write_text(page(), "utf-8")
