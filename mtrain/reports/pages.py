"""HTML pages, each one file that fetches nothing and runs nothing. They extend base.html."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from mtrain.reports.visible import visible


def render(template: str, **values: object) -> str:
    """Fill in a file of templates/. Every value is shown as text, whatever it holds."""
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader("mtrain.reports"),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def _as_text(value: object) -> object:
    if hasattr(value, "__html__"):  # what a macro returns, which has been through here already
        return value
    return "\n".join(map(visible, str(value).split("\n")))
