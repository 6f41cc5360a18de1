from support.reference import pages


async def test_the_reference_pages_are_those_that_the_code_gives():
    for path, text in (await pages()).items():
        assert path.read_text(encoding="utf-8") == text, f"{path.name} has drifted: run `make docs`"
