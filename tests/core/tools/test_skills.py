import pytest

from inkstand.core.base.caller import PERSON
from inkstand.core.base.folders import data_folder
from inkstand.core.tools.approval import Answer
from inkstand.core.workbench import Workbench
from support.capabilities import write_skill
from support.papers import MODEL, inkstand


def system(bench):
    return bench.prompt.lay_out(True).request["messages"][0]["content"]


async def read(bench, name, caller=MODEL, **more):
    return await bench.pipeline.call("skill_read", {"name": name} | more, caller)


async def test_a_skill_is_listed_by_description_and_loaded_on_demand(bench):
    folder = write_skill(data_folder() / "skills", "house-style")
    file = folder / "SKILL.md"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n").rstrip())
    (folder / "words.txt").write_text("use, not utilise")
    assert "- house-style: Write in the house style." in system(bench) and "short words" not in system(bench)
    assert (await read(bench, "house-style")).text == "Use short words."
    assert (await read(bench, "house-style", path="words.txt")).text == "use, not utilise"
    assert (await read(bench, "house-style", path="../../x")).error_code == "outside_workspace"
    bench.capabilities.policy.choose([("categories", "skills")], availability="closed")
    assert (await read(bench, "house-style")).error_code == "capability_closed"


async def test_a_workspaces_skills_need_consent_once(bench, root):
    write_skill(root / ".agents" / "skills", "theirs")
    assert (await read(bench, "theirs", PERSON)).text == "Use short words."
    assert "theirs" not in system(bench) + str(bench.capabilities.catalogue.find("theirs"))
    assert (await read(bench, "theirs")).error_code == "needs_approval"
    assert inkstand(root, "config", "allow-skills").stdout == "Allowed: theirs\n"
    async with Workbench(root) as later:
        assert "theirs" in system(later) and (await read(later, "theirs")).error_code is None


@pytest.mark.parametrize(("choice", "listed"), [("deny", False), ("once", True)])
async def test_a_model_that_asks_for_one_puts_the_question(bench, root, choice, listed):
    async def ask(caller, request):
        return Answer(choice)

    write_skill(root / ".agents" / "skills", "theirs")
    bench.approvals.ask = ask
    assert ((await read(bench, "theirs")).error_code is None, "theirs" in system(bench)) == (listed, listed)


async def test_bad_skills_are_reported_and_the_rest_work(bench, root, tmp_path):
    theirs = root / ".agents" / "skills"
    write_skill(theirs, "good")
    write_skill(theirs, "broken", description="[unclosed")
    write_skill(theirs, "bare").joinpath("SKILL.md").write_text("No front matter.")
    (theirs / "linked").symlink_to(write_skill(tmp_path, "outside"))
    skills = bench.capabilities.skills
    assert list(skills.found) == ["good"]
    reasons = ["front matter that has", "not YAML", "not inside"]
    assert all(reason in fault for reason, (_source, fault) in zip(reasons, skills.faults, strict=True))
