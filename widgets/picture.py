"""Draws an image as lines of text, so that it scrolls with a line view and survives tmux and SSH."""

import io
import warnings
from typing import TYPE_CHECKING

from rich.color import Color
from rich.segment import Segment
from rich.style import Style

from inkstand.core.base.i18n import _
from inkstand.themes.inks import Inks
from inkstand.widgets.lines import Line, wrap

if TYPE_CHECKING:
    from PIL.Image import Image

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
_DOTS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))
"""The bit of each dot of a Braille character, by row and column."""
_INKED_BELOW = 215


def picture_lines(data: bytes, width: int, inks: Inks, *, height: int = 24) -> list[Line]:
    """At most `width` columns by `height` lines, in proportion. Bytes that are no image give a line that says so."""
    from PIL import Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            source = Image.open(io.BytesIO(data), formats=_FORMATS).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError, Image.DecompressionBombWarning):
        return wrap(
            [(_("[This picture is damaged, too large, or of a kind that cannot be shown.]"), inks.muted)], width
        )
    image = Image.alpha_composite(Image.new("RGBA", source.size, "white"), source)
    # A character is about twice as tall as it is wide.
    scale = min(width / image.width, 2 * height / image.height, 1)
    columns, rows = max(round(image.width * scale), 1), max(round(image.height * scale / 2), 1)
    if inks.spelled_out:
        return _dots(image.convert("L").resize((2 * columns, 4 * rows), Image.Resampling.BOX), inks)
    return _half_blocks(image.convert("RGB").resize((columns, 2 * rows), Image.Resampling.LANCZOS))


def _half_blocks(image: "Image") -> list[Line]:
    pixels, width = image.tobytes(), image.width

    def colour(x: int, y: int) -> Color:
        at = 3 * (y * width + x)
        return Color.from_rgb(*pixels[at : at + 3])

    return [
        list(Segment.simplify(Segment("▀", Style.from_color(colour(x, y), colour(x, y + 1))) for x in range(width)))
        for y in range(0, image.height, 2)
    ]


def _dots(image: "Image", inks: Inks) -> list[Line]:
    """For terminals without true colour: whatever is darker than paper is inked."""
    pixels, width = image.tobytes(), image.width

    def character(x: int, y: int) -> str:
        dots = (
            (bit, (y + down) * width + x + right) for down, row in enumerate(_DOTS) for right, bit in enumerate(row)
        )
        return chr(0x2800 + sum(bit for bit, at in dots if pixels[at] < _INKED_BELOW))

    return [
        [Segment("".join(character(x, y) for x in range(0, width, 2)), inks.text)] for y in range(0, image.height, 4)
    ]
