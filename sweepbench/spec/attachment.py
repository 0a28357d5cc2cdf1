"""An image or a PDF that goes with a task's prompt."""

from collections.abc import Callable

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from sweepbench.spec.record import Record


class Attachment(Record):
    """A task holds only the file's hash, so that the file is stored once however many use it."""

    # Without its folder.
    name: str = Field(pattern=r"^[^/\x00]+$")
    media_type: str
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    # Reads the user's file or, for a stored task, the database.
    source: SkipJsonSchema[Callable[[], bytes] | None] = Field(None, exclude=True, repr=False)

    def read(self) -> bytes:
        assert self.source, "The task was restored without a source for its attachments."
        return self.source()

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")
