"""The manual is true."""

import re
import subprocess
import sys

from harness import BINARY, ROOT
from manual import blocks_of, run_script

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def test_the_first_job(tmp_path):
    printed = run_script("".join(blocks_of("docs/first-job.md")), tmp_path)
    assert re.search(r"^ +\d+ the\n +\d+ of$", printed, re.MULTILINE)
    assert "SUCCEEDED" in printed and "#pass=" in printed


def test_the_recipes(tmp_path):
    sessions = re.findall(
        r"^```console\n(.*?)^```", (ROOT / "docs/recipes.md").read_text(), re.MULTILINE | re.DOTALL
    )
    assert len(sessions) == 7
    for session in sessions:
        command = r"^\$ ((?:.*\\\n)*.*\n)"
        script = "".join(re.findall(command, session, re.MULTILINE))
        assert run_script(script, tmp_path) == re.sub(command, "", session, flags=re.MULTILINE)


def test_the_readmes_job(tmp_path):
    assert all(map(str.isdigit, run_script(blocks_of("README.md")[1], tmp_path).split()))


def test_the_reference_is_the_programs_help():
    script = ROOT / "tests/support/write_commands.py"
    reference = subprocess.check_output([sys.executable, script, BINARY], text=True)
    assert reference == (ROOT / "docs/commands.md").read_text(), "run ./dev commands"
    assert reference.count("\nExample:\n") == reference.count("\n## ") > 30


def test_every_flag_and_link_exists():
    reference = (ROOT / "docs/commands.md").read_text()
    for page in PAGES:
        text = page.read_text()
        for command in re.findall(r"\bjobtracker [a-z]+ (?:\\\n|[^`|\n'])*", text):
            for flag in re.findall(r" (--[a-z-]+)", command):
                assert flag in reference, (page, flag)
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
                assert anchor in anchors, (page, anchor)
