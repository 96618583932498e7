"""What a report is about, in the user's own words."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, kw_only=True, eq=False)
class Subject:
    """The data's names and labels.

    Attributes:
        name: The file's name, without its folder.
        description: The model, in a few words.
        columns: The features, or a finite class's examples.
        label: The name of the column `y`.
        y: One label for each example, if there are any.
    """

    name: str
    description: str
    columns: list[str]
    label: str | None
    y: np.ndarray | None
