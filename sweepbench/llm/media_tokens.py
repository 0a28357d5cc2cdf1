"""The tokens of images and PDFs. Providers count their pixels and pages, and not their bytes."""

from collections.abc import Iterable
from decimal import Decimal
from math import ceil

from sweepbench.llm import prices
from sweepbench.protocols.completion import Usage
from sweepbench.protocols.request import CHARACTERS_PER_TOKEN
from sweepbench.spec.model import ModelSpec
from sweepbench.system.media import Media

# gpt-4o-mini counts far more than any other known model: a base, and so much for each tile of 512
# pixels, of which it makes at most 8. Its tokens are cheap, so an image costs what gpt-4o's does.
_MINI_BASE, _MINI_TILE, _MINI_MOST_TILES = 2833, 5667, 8
_MINI_MOST_USD_PER_TOKEN = Decimal("0.3e-6")
MOST_PER_IMAGE = 50_000
# A page is shown as a picture, beside its text. The largest that Claude reads has 4,784 tokens.
_MOST_PER_PAGE, _LIKELY_PER_PAGE, _FEWEST_PER_PAGE = 6000, 1000, 250
_FEWEST_PER_IMAGE = 64
_PIXELS_PER_TOKEN = 750


def likely_tokens(model: ModelSpec, media: Iterable[Media]) -> int:
    return sum(
        each.pages * _LIKELY_PER_PAGE + each.text_bytes // CHARACTERS_PER_TOKEN
        if each.pages
        else _likely_of_image(model, each)
        for each in media
    )


def fewest_tokens(media: Iterable[Media]) -> int:
    """Gemini counts only a PDF's pages, and not its text."""
    return sum(each.pages * _FEWEST_PER_PAGE or _FEWEST_PER_IMAGE for each in media)


def most_tokens(media: Iterable[Media], per_page: int = _MOST_PER_PAGE) -> int:
    """For any model, since a proxy or a deployment may give it another name."""
    return sum(
        each.pages * per_page + each.text_bytes if each.pages else _by_tiles(each) for each in media
    )


def most_per_page(model: ModelSpec) -> int:
    """Only a model at gpt-4o-mini's price can be that model, whatever it is called."""
    cost = prices.cost_of(model, Usage(1000, 0, service_tier="default")) or 0
    return MOST_PER_IMAGE if cost <= 1000 * _MINI_MOST_USD_PER_TOKEN else _MOST_PER_PAGE


def _likely_of_image(model: ModelSpec, image: Media) -> int:
    if "4o-mini" in model.model:
        # Its shorter side is brought down to 768 pixels.
        return _by_tiles(image, scale=min(1, 768 / min(image.width, image.height)))
    # A provider scales a large image down.
    most = 4800 if model.api == "messages" else 1600
    return min(max(image.width * image.height // _PIXELS_PER_TOKEN, _FEWEST_PER_IMAGE), most)


def _by_tiles(image: Media, scale: float = 1) -> int:
    tiles = ceil(image.width * scale / 512) * ceil(image.height * scale / 512)
    return _MINI_BASE + _MINI_TILE * min(tiles, _MINI_MOST_TILES)
