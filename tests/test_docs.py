"""The manual names only files, headings, commands, options and settings that exist, and leaves none out."""

import re
import runpy
import shlex
from dataclasses import asdict
from pathlib import Path

import click
import pytest

from firmware.cli import main
from firmware.settings import Settings

PROJECT = Path(__file__).resolve().parents[1]
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").rglob("*.md"))]
FENCED = re.compile(r"^```.*?^```", re.M | re.S)
ALL = runpy.run_path(str(PROJECT / "bench/all.py"))
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text(page):
    return page.read_text(encoding="utf-8")


def links(page):
    """Each relative link or picture, as its file and its anchor."""
    for target in re.findall(r'(?:\]\(|src=")([^)"\s]+)', FENCED.sub("", text(page))):
        if "://" not in target:
            file, _, anchor = target.partition("#")
            yield (page.parent / file).resolve() if file else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.+)", FENCED.sub("", text(page)), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def code(page):
    """Each line of a code block, and each span of code."""
    prose = FENCED.sub("", text(page))
    blocks = "\n".join(FENCED.findall(text(page))).splitlines()
    return [*blocks, *re.findall(r"^    (\S.*)", prose, re.M), *re.findall(r"`([^`]+)`", prose)]


def options(command):
    return {name: each for each in command.params for name in each.opts if isinstance(each, click.Option)}


def follow(line):
    """The command that a line's words lead to, and those of them that are no command or option."""
    words = iter(shlex.split(re.sub(r"[\[\]]|\\?\|", " ", line), comments=True))
    command, wrong = main, []
    for word in words:
        if word == "--help":
            continue
        if re.match(r"--?[a-z]", word):
            if word not in options(command):
                wrong.append(word)
            elif not options(command)[word].is_flag:
                next(words, None)
        elif isinstance(command, click.Group) and not word.isupper():
            if word not in command.commands:
                return command, [*wrong, word]
            command = command.commands[word]
    return command, wrong


def leaves(group):
    for command in group.commands.values():
        yield from leaves(command) if isinstance(command, click.Group) else [command]


@each_page
def test_links_lead_somewhere(page):
    dead = [
        (file, anchor)
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not dead


def test_the_readme_links_to_every_page():
    assert not set(PAGES[1:]) - {file for file, _ in links(PAGES[0])}


@each_page
def test_paths_in_the_project_exist(page):
    folders = "bench|docs|drivers|firmware|store|systemd|tests|vision"
    paths = re.findall(rf"(?<![\w/.-])(?:{folders})/[\w/.-]*\w", "\n".join(code(page)))
    assert not [path for path in paths if not (PROJECT / path).exists()]


@each_page
def test_command_lines_are_real(page):
    lines = [line for each in code(page) for line in re.findall(r"(?:^|bin/)lookback (.+)", each)]
    assert not {line: wrong for line in lines if (wrong := follow(line)[1])}


@pytest.mark.parametrize("line", ["exprot out", "places lst", "export out --fotos", "status --store here"])
def test_a_wrong_command_line_is_noticed(line):
    assert len(follow(line)[1]) == 1


def test_the_reference_has_every_command_and_option():
    reference = text(PROJECT / "docs/commands.md")
    cells = re.findall(r"^\| (`[a-z].*?) \| ", reference, re.M)
    listed = {line: follow(line) for cell in cells for line in re.findall(r"`([^`]+)`", cell)}
    assert not {line: wrong for line, (_, wrong) in listed.items() if wrong}
    for command in leaves(main):
        usage = " ".join(line for line, (found, _) in listed.items() if found is command)
        assert usage, f"{command.name} is missing"
        shared = {"--since", "--until", "--place"}  # told once, above their commands
        assert not [name for name in options(command).keys() - shared if name[1] == "-" and name not in usage]
    assert not [name for name in options(main).keys() - {"--version"} if f"`{name}`" not in reference]


def test_settings_are_real_and_every_section_is_listed():
    sections = asdict(Settings())
    manual = "\n".join(line for page in PAGES for line in code(page))
    named = re.findall(rf"(?:^|settings set )({'|'.join(sections)})\.(?!(?:py|md|csv)\b)(\w+)", manual, re.M)
    assert named
    assert not [(section, key) for section, key in named if key not in sections[section]]
    assert not [section for section in sections if f"`[{section}]`" not in text(PROJECT / "docs/settings.md")]


def test_the_readmes_figures_are_those_of_the_benchmarks():
    rows = re.findall(r"\| ([\d.]+) \| ([\d.]+) \|$", text(PAGES[0]), re.M)
    measured = text(PROJECT / "docs/benchmarks.md")
    assert rows
    for ours, peers in rows:
        assert re.search(rf"\| {re.escape(ours)} [^|]*\| {re.escape(peers)} ", measured), (ours, peers)


def test_one_command_runs_every_benchmark():
    lines = [re.sub(r"^-m bench\.(\w+)", r"bench/\1.py", bench.line) for bench in ALL["BENCHES"].values()]
    listed = {PROJECT / line.split()[0] for line in lines if not line.startswith("{data}")}
    scripts = {*PROJECT.glob("bench/*.py"), *PROJECT.glob("bench/system/*.*")}
    # The rest are parts, which a listed script imports, sources or starts.
    sources = "\n".join(text(script) for script in scripts - {PROJECT / "bench/all.py"})
    parts = {
        script
        for script in scripts
        if re.search(rf"^(from|import) {script.stem}\b", sources, re.M)
        or (script.parent.name == "system" and re.search(rf"^[^#\n]*/{script.name}", sources, re.M))
    }
    assert scripts - listed - parts == {PROJECT / "bench/all.py"}
    assert not [script for script in listed if not script.exists()]


def test_benchmarks_run_in_order_and_a_failure_stops_no_other(tmp_path, capfd):
    assert ALL["plan"](["season_results", "long_run"]) == ["long_run", "season_results"]
    assert "installer" not in ALL["plan"]([])
    for folder in ("the data", "bench"):
        (tmp_path / folder).mkdir()
    scorer = "import sys; print('scored', sys.argv[3]); sys.exit('speed' in sys.argv)"
    (tmp_path / "bench/score.py").write_text(scorer)
    with pytest.raises(SystemExit, match=r"^Failed: speed$"):
        ALL["main"]([str(tmp_path / "the data"), "speed", "accuracy"])
    assert re.findall(r"scored (\w+)", capfd.readouterr().out) == ["speed", "scenes"]
