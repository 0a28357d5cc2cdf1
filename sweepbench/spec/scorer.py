"""A scorer that a task or a spec names: a Python function, or a rubric for the judge."""

from typing import Annotated

from sweepbench.spec.record import Record, Written


class ScorerSpec(Record):
    """file.py:function, or a rubric with a name."""

    # Once loaded, its path starts from the spec's folder, and it is a key of `Resources.code`.
    function: Annotated[str | None, Written(bare=True)] = None
    """file.py:function, which takes the run."""
    name: Annotated[str, Written(inferred=True)] = ""
    """The score's name; by default the function's."""
    rubric: str | None = None
    """What the judge is to grade, and how."""
    scale: tuple[float, ...] = (1.0, 5.0)
    """The rubric's lowest and highest score."""

    @property
    def span(self) -> str:
        return f"from {self.scale[0]:g} to {self.scale[1]:g}"

    @property
    def definition(self) -> str:
        """What all scorers of one name share in a sweep. A rubric's text may differ by task."""
        return self.function or f"a rubric {self.span}"
