"""`mtrain init`"""

from typing import Annotated

from typer import Argument

from mtrain.config.recipes import recipe_names, recipe_text


def init(
    recipe: Annotated[str, Argument(help=f"One of {', '.join(recipe_names())}.")] = "base",
) -> None:
    """Print a commented config to start from.

    For example: mtrain init multi30k > my-model.yaml
    """
    print(recipe_text(recipe), end="")
