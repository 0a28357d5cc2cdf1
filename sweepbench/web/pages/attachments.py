"""A task's images and PDFs. The type is taken from the content, since an archive may misname it."""

from starlette.responses import Response

from sweepbench.db.inputs import attachments
from sweepbench.errors import SweepbenchError
from sweepbench.system.media import PDF, BadMedia, first_page_as_png, measure_once
from sweepbench.web.visit import Visit

_PREVIEW_PIXELS = 1000


def download(visit: Visit) -> Response:
    content, media_type = _read(visit)
    # A PDF may hold scripts, so it is not opened at the viewer's own address.
    how = "attachment" if media_type == PDF else "inline"
    return Response(content, 200, {"Content-Disposition": how}, media_type)


def preview(visit: Visit) -> Response:
    content, media_type = _read(visit)
    if media_type == PDF:
        content, media_type = first_page_as_png(content, _PREVIEW_PIXELS), "image/png"
    return Response(content, media_type=media_type)


def _read(visit: Visit) -> tuple[bytes, str]:
    sha256 = visit.request.path_params["sha256"]
    content = attachments.load(visit.db, sha256 if sha256.isalnum() else "")
    try:
        return content, measure_once(sha256, lambda: content).media_type
    except BadMedia as error:
        raise SweepbenchError(f"The attachment {error}") from None
