from PIL import Image

from support.kernels import run
from support.papers import open_paper
from support.screen import running, until, words_on

RED, BLUE = (True, False, False), (False, False, True)
PLOTS = """
from matplotlib import pyplot
for colour in ("red", "blue"):
    pyplot.figure(figsize=(2, 1), facecolor=colour).add_axes((0, 0, 1, 1)).axis("off")
"""


async def fills_screen(pilot, colour):
    def widths():
        rows = ([s for s in strip if "▀" in s.text] for strip in pilot.app.screen._compositor.render_strips())
        return {(tuple(part > 200 for part in s.style.color.triplet), len(s.text)) for row in rows for s in row}

    await until(pilot, lambda: widths() == {(colour, 100)})


async def test_the_same_key_enlarges_a_figure_a_proposal_and_a_file(bench, root):
    Image.new("RGB", (600, 200), "red").save(root / "old.png")
    Image.new("RGB", (600, 200), "blue").save(root / "new.png")
    open_paper(bench, "![A.](old.png)\n\nText.\n")
    async with running(bench, "paper.md") as pilot:
        await pilot.press("I")
        await fills_screen(pilot, RED)
        await pilot.press("escape", "j")
        await until(pilot, lambda: "Text." in words_on(pilot) and "Enlarge" not in words_on(pilot))
        await pilot.press(",", ",", "e", *"new.png", "enter", "enter", "I", "]")
        await fills_screen(pilot, BLUE)
        assert "New 2/2" in words_on(pilot)
        await pilot.press("]")
        await fills_screen(pilot, RED)
        await pilot.press("I", "5")
        await until(pilot, "old.png")
        await pilot.press("j", "I")
        await fills_screen(pilot, BLUE)


async def test_a_cells_figures_are_enlarged_in_turn(bench):
    async with running(bench) as pilot:
        await pilot.press("1")
        await run(bench, PLOTS)
        await until(pilot, "Enlarge")
        await pilot.press("I")
        await fills_screen(pilot, RED)
        await pilot.press("[")
        await fills_screen(pilot, BLUE)
        assert "Cell 1 2/2" in words_on(pilot)
