import re
import shlex

from agents import ROOT, run

LAYERS = ["core", "stats", "wire", "protocols", "node", "table", "ingest", "json", "sim", "experiments", "agent", "cli"]


def includes(file):
    return set(re.findall(r'#include "(\w+)/', file.read_text()))


def test_each_layer_includes_only_those_above_it():
    assert sorted(LAYERS) == sorted(folder.name for folder in (ROOT / "src").iterdir())
    for place, layer in enumerate(LAYERS):
        allowed = {"hearsay", *LAYERS[:place + 1]} - ({"sim", "experiments"} if layer == "agent" else set())
        for file in (ROOT / "src" / layer).rglob("*pp"):
            assert includes(file) <= allowed, file
    for file in (ROOT / "include" / "hearsay").iterdir():
        assert includes(file) <= {"hearsay"}, file


def test_every_link_in_the_manual_leads_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], page


def test_the_manuals_commands_on_files_run_as_written(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    commands = re.findall(r"^    hearsay ((?:fit|replay) .*)", manual, re.MULTILINE)
    assert len(commands) >= 6
    for command in commands:
        done = run(*shlex.split(command))
        assert (done.returncode, done.stderr) == (0, ""), command
