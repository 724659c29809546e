"""Rebuild the demo's two fonts: `python fonts.py ROBOTO.ttf TWEMOJI.woff2 ICONS.woff2`.

Kivy draws a text in one font, so the emoji are copied into the text font. Messages then need no
markup, and the input shows emoji too. heedful_demo/assets/LICENSE.txt names the sources.
"""

import sys

from fontTools import subset
from fontTools.colorLib.builder import buildCOLR
from fontTools.ttLib import TTFont
from fontTools.ttLib.scaleUpem import scale_upem
from fontTools.ttLib.tables._c_m_a_p import CmapSubtable
from fontTools.ttLib.tables._g_l_y_f import Glyph

from heedful_demo.look import ASSETS, ICONS

# Joiners, variation selectors, skin tones and tags. Sequences are drawn as their parts.
INVISIBLE = [0x200D, 0x20E3, 0xFE0E, 0xFE0F, *range(0x1F3FB, 0x1F400), *range(0xE0020, 0xE0080)]


def cut(font: TTFont, characters: set[int]) -> None:
    subsetter = subset.Subsetter(subset.Options(layout_features=[], hinting=False))
    subsetter.populate(unicodes=characters)
    subsetter.subset(font)


def add_emoji(text: TTFont, emoji: TTFont) -> None:
    characters = dict(text.getBestCmap())
    cut(emoji, emoji.getBestCmap().keys() - characters.keys() - set(INVISIBLE))
    scale_upem(emoji, text["head"].unitsPerEm)
    for name in emoji.getGlyphOrder():
        text["glyf"][f"e.{name}"] = emoji["glyf"][name]
        text["hmtx"][f"e.{name}"] = emoji["hmtx"][name]
    text["glyf"]["invisible"], text["hmtx"]["invisible"] = Glyph(), (0, 0)
    text.setGlyphOrder(text["glyf"].glyphOrder)
    layers = {
        f"e.{name}": [(f"e.{layer.name}", layer.colorID) for layer in stack]
        for name, stack in emoji["COLR"].ColorLayers.items()
    }
    text["COLR"], text["CPAL"] = buildCOLR(layers), emoji["CPAL"]
    characters |= {code: f"e.{name}" for code, name in emoji.getBestCmap().items()}
    table = CmapSubtable.newSubtable(12)
    table.platformID, table.platEncID, table.language = 3, 10, 0
    table.cmap = characters | dict.fromkeys(INVISIBLE, "invisible")
    text["cmap"].tables = [table]
    text["post"].formatType = 3  # no glyph names
    for record in text["name"].names:
        if record.nameID in (1, 3, 4, 6):
            record.string = "HeedfulText"


if __name__ == "__main__":
    text, emoji, icons = (TTFont(path, recalcTimestamp=False) for path in sys.argv[1:])
    add_emoji(text, emoji)
    text.save(ASSETS / "text.ttf")
    cut(icons, {ord(character) for character in ICONS.values()})
    icons.flavor = None
    icons.save(ASSETS / "icons.ttf")
