"""The Python package, installed from its wheel in a virtual environment of its own."""

import ast
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import textwrap

import pytest
from harness import BINARY, PATIENCE, ROOT, is_alive, wait_for
from manual import blocks_of

POEM = "a rose is a rose\nis a rose\n"
COUNTS = "a\t3\nis\t2\nrose\t3\n"
WORDS = """
def words(line):
    yield from ((word, 1) for word in line.split())

def total(word, counts):
    yield word, sum(counts)
"""


def call(*command, status=0, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)
    assert result.returncode == status, result.stderr
    return result


def install(directory, commands, **variables):
    """Runs the manual's commands in a new virtual environment, and returns its Python."""
    call(sys.executable, "-m", "venv", "--without-pip", directory / "venv")
    python = directory / "venv/bin/python"
    # The system's pip saves the seconds that it takes to install one.
    pip = f'pip() {{ {sys.executable} -m pip --python {python} "$@"; }}\n'
    call("bash", "-ec", pip + commands, cwd=directory, env=os.environ | variables)
    return python


@pytest.fixture(scope="session")
def python(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    shutil.copytree(ROOT / "python", directory / "python")
    python = install(directory, blocks_of("docs/python.md")[0])
    shutil.rmtree(directory / "python")
    return python


class User:
    def __init__(self, python, directory):
        self.python, self.directory = python, directory
        self.variables = os.environ | {
            "JOBTRACKER_BINARY": str(BINARY),
            "JOBTRACKER_ACCESS": str(directory / "state/access.json"),
            "TMPDIR": str(directory / "tmp"),
        }
        self.variables.pop("PYTHONDONTWRITEBYTECODE", None)
        self.options = {"cwd": directory, "env": self.variables}
        (directory / "tmp").mkdir()
        self.write("poem.txt", POEM)

    def write(self, name, text):
        (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
        (self.directory / name).write_text(textwrap.dedent(text))

    def write_script(self, top, main, name="script.py"):
        body = textwrap.indent(textwrap.dedent(main), "    ")
        head = "import functools, sys\nfrom jobtracker import *\n" + textwrap.dedent(top)
        self.write(name, f'{head}\nif __name__ == "__main__":\n{body}')

    def call(self, *arguments, **options):
        return call(self.python, *arguments, **self.options, **options)

    def script(self, top, main, name="script.py"):
        """Returns the value that each line of its output spells."""
        self.write_script(top, main, name)
        return [ast.literal_eval(line) for line in self.call(name).stdout.splitlines()]

    def error(self, top, main):
        self.write_script(top, main)
        return self.call("script.py", status=1).stderr


@pytest.fixture
def user(python, tmp_path):
    return User(python, tmp_path)


@pytest.fixture
def workers(cluster):
    """Their python3 is the system's, which does not have the package."""
    (cluster.directory / "disk").mkdir()
    variables = os.environ | {"PATH": "/usr/bin:/bin"}
    cluster.worker("a", 4, "--data-rw", cluster.directory / "disk", env=variables)
    return cluster


def test_the_word_count_runs_here_and_on_a_cluster(user, workers):
    example = (ROOT / "examples/wordcount.py").read_text()
    assert len(example.splitlines()) <= 15
    user.write("wordcount.py", example)
    assert user.call("wordcount.py", "poem.txt").stdout == COUNTS
    assert workers.json("job", "list")["jobs"] == []
    on_cluster = user.call("wordcount.py", "poem.txt", "--cluster")
    assert on_cluster.stdout == COUNTS and "succeeded in" in on_cluster.stderr
    assert [job["name"] for job in workers.json("job", "list")["jobs"]] == ["words | total"]
    assert list((user.directory / "tmp").iterdir()) == []


def test_it_installs_from_a_git_url(tmp_path):
    repository = tmp_path / "repository"
    shutil.copytree(ROOT / "python", repository / "python")
    git = "git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"
    for command in ["init"], ["add", "."], ["commit", "-m", "Add the package"]:
        call(*git, *command)
    python = install(tmp_path, blocks_of("docs/python.md")[1], REPOSITORY=repository.as_uri())
    user = User(python, tmp_path)
    assert user.call(ROOT / "examples/wordcount.py", "poem.txt").stdout == COUNTS
    (package,) = tmp_path.glob("venv/lib/*/site-packages/jobtracker")
    assert (package / "py.typed").exists()
    version = user.call("-c", "import importlib.metadata as m; print(m.version('jobtracker'))")
    assert version.stdout.strip() in call(BINARY, "--version").stdout.split()


def test_the_manuals_examples_print_what_they_say(user, workers):
    page = (ROOT / "docs/python.md").read_text()
    examples = re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert len(examples) == 3
    for example in examples:
        user.write("example.py", example)
        assert user.call("example.py").stdout.splitlines() == re.findall("  # (.*)", example)


def test_the_generated_modules_can_still_be_imported(user, api):
    (packages,) = user.python.parents[1].glob("lib/*/site-packages")
    code = "from jobtracker.v1 import job_pb2; from jobtracker import run; print(job_pb2.__name__)"
    variables = os.environ | {"PYTHONPATH": f"{api.directory}:{packages}"}
    assert call(sys.executable, "-c", code, env=variables).stdout == "jobtracker.v1.job_pb2\n"


def test_keys_and_values_keep_their_types_and_equal_keys_meet(user):
    top = r"""
        import os
        TEXTS = ["", " ", "a", "a\tb", "a\nb", "a\rb", "\\n", '"', "'", "7", "07", "-0", "1.50",
                 "1e+5", "None", "True", "nan", "(1,)", "b'x'", "[", "\0", "\udcff", "\udcc3\udca9",
                 "é", "\ufeffa", "\u2028", "\ud83d\ude00", "\U0001f600"]
        KEYS = [*TEXTS, b"\xff\t\n", b"", 7, -7, 2**70, 1.5, 1e-9, float("-inf"), None, False, 2.0,
                (), ("a",), ("a", (7, "\t", b"\r", float("inf")))]

        def emit(item):
            print("noise", end="")
            os.system("echo noise; cat")
            for key in KEYS:
                yield key, [key, {"k": key}]
            yield from ((key, item) for key in (1, 1.0, True, (1, "x"), (1.0, "x")))
            count("calls")
            print("an open line", end="")

        def same(key, values):
            yield from ((key, value) for value in values)

        def gather(key, values):
            yield key, list(values)
    """
    main = """
        result = run(emit, gather, combiner=same, each=range(2), reducers=3, compress="zstd")
        pairs = list(result.pairs())
        found = dict(pairs)
        print([len(pairs) - len(KEYS), len(found.pop(1)), len(found.pop((1, "x")))])
        expected = {key: [[key, {"k": key}]] * 2 for key in KEYS}
        assert sorted(map(ascii, found.items())) == sorted(map(ascii, expected.items()))
        print(result.counters())
    """
    assert user.script(top, main) == [[2, 6, 4], {"calls": 2}]


def test_functions_and_commands_mix_and_bytes_pass_unchanged(user):
    (user.directory / "in").write_bytes(b'007\t"x\n\xff\t1\n007\t2\tb\n')
    top = """
        def same(line):
            return [line]

        def pair(line):
            yield "7", 7

        def gather(key, values):
            yield key, sorted(values)
    """
    main = """
        for mapper in same, "cat":
            print(ascii(sorted(run(mapper, gather, input="in").pairs())))
        print(list(run(pair, "uniq", input="in").pairs()))
        first = run(same, input="in", output="o[1]*{a,b}")
        print(ascii(list(run("cat", input=first).lines())))
        print(list(run("printf $jobtracker_item", each=["ab", "c"]).lines()))
    """
    gathered = [("007", ['"x', "2\tb"]), ("\udcff", ["1"])]
    assert user.script(top, main) == [
        *(gathered, gathered, [("7", "7")], ['007\t"x', "\udcff\t1", "007\t2\tb"]),
        ["ab", "c"],
    ]


def test_lines_are_the_same_however_the_output_is_kept(user, workers):
    (user.directory / "bytes").write_bytes(b"\xef\xbb\xbfa\r\n\0\xff")
    main = """
        deflate = {"mapreduce.output.fileoutputformat.compress": True}
        ways = [{"compress": "gzip"}, {"compress": "zstd"}, {"define": deflate}, {"cluster": True}]
        for way in ways:
            mapper = "[ $jobtracker_item = 1 ] || cat bytes"
            print(ascii(list(run(mapper, each=range(3), files="bytes", **way).lines())))
        print(list(run("cat", "wc -l", input="poem.txt", cluster=True).lines()))
    """
    assert user.script("", main) == [["\ufeffa\r", "\0\udcff"] * 2] * 4 + [["2"]]


def test_what_would_give_a_wrong_result_fails_the_task(user):
    top = r"""
        def wrong(kind):
            if kind == "exit":
                sys.exit(0)
            return {"pair": ("a", "b"), "line": ["a\rb"], "set": [("a", {1})], "key": [([], 1)],
                    "nan": [(float("nan"), 1)], "fine": [("a", 1)], "tab": [("a\tb", 1)]}[kind]

        def mean(key, values):
            yield key, sum(values) / max(1, len(list(values)))
    """
    main = """
        for kind in "exit", "pair", "line", "set", "key", "nan", "fine", "tab":
            try:
                reducer = "cat" if kind == "tab" else mean
                once = {f"mapreduce.{task}.maxattempts": 1 for task in ("map", "reduce")}
                run(wrong, reducer, each=[kind], define=once)
            except JobFailed as error:
                print(repr(error.stderr))
    """
    expected = "SystemExit", "must yield", "LF or CR", "a set", "a list", "nan", "once", "a tab"
    for words, stderr in zip(expected, user.script(top, main), strict=True):
        assert words in stderr


@pytest.mark.parametrize(
    "top, main, words",
    [
        (WORDS + "run(words, input='poem.txt')", "pass", 'under `if __name__ == "__main__":`'),
        ("", "run(lambda line: [line], input='poem.txt')", "could not find <lambda>"),
        ("def make():\n  return lambda line: []", "run(make(), each=[1])", "make.<locals>"),
        ("", WORDS + "run(words, each=[1])", "cannot find words"),
        ("N = 1\ndef f(line): yield line * N", "N = 2; run(f, each=[1])", "that N has here"),
        (
            "SEEN = set()\ndef g(): return SEEN\ndef f(line): return list(g())",
            "SEEN.add('a'); run(f, each=[1])",
            "that SEEN has here",
        ),
        (
            "class A: n = 1\ndef f(line): yield line * A.n",
            "A.n = 2; run(f, each=[1])",
            "that A has here",
        ),
        (WORDS, "run(words, input='poem.txt', records='csv')", "use a shell command"),
        (
            WORDS,
            "run(words, total, each=[1], define={'stream.num.map.output.key.fields': 2})",
            "would part equal keys",
        ),
        ("", "run('cat', each=['a\\nb'])", "must be one line"),
        ("", "run('cat', input='absent')", "absent"),
        ("", "run('cat', input='poem.txt', splitsize=1)", "--splitsize"),
        ("", "run('cat', input='poem.txt', binary='absent')", "JOBTRACKER_BINARY"),
    ],
)
def test_a_mistake_is_named_before_any_task_runs(user, top, main, words):
    error = user.error(top, main)
    assert words in error.rpartition('\n  File "')[2] and "JobFailed" not in error


def test_classes_decorators_and_constants_of_the_script_work(user):
    top = """
        import dataclasses, enum, logging, re, typing
        LOG, WORD = logging.getLogger(__name__), re.compile("[a-z]+")

        class Size(enum.Enum):
            SHORT, LONG = range(2)

        class Key(typing.NamedTuple):
            size: str

        @dataclasses.dataclass(frozen=True)
        class Rule:
            size: Size
            length: int

        RULES = {Rule(Size.SHORT, 1), Rule(Size.SHORT, 2), Rule(Size.LONG, 4)}

        @functools.cache
        def size_of(word):
            return next(rule.size for rule in RULES if rule.length == len(word))

        class Mapper:
            def __call__(self, line):
                LOG.info(line)
                return [(word, Key(size_of(word).name)) for word in WORD.findall(line)]

        mapper = Mapper()

        def turn(word, keys):
            yield from ((key, 1) for key in keys)

        total = lambda key, counts: [(key, sum(counts))]
    """
    # The combiner gives other keys than it gets.
    main = "print(sorted(run(mapper, total, combiner=turn, input='poem.txt', reducers=3).pairs()))"
    assert user.script(top, main) == [[(("LONG",), 3), (("SHORT",), 5)]]


def test_a_function_with_no_file_is_refused(user):
    code = f"import jobtracker\n{WORDS}\njobtracker.run(words, input='poem.txt')"
    for arguments in ["-"], ["-c", code]:
        error = user.call(*arguments, status=1, input=code).stderr
        assert "words was not defined in a file" in error


@pytest.mark.parametrize("name", ["src/tokenize.py", "src/it's a $job"])
def test_a_script_ships_its_modules_and_is_the_same_job_again(user, workers, name):
    user.write("src/helper.py", "from lib.text import shout\n" + WORDS)
    user.write("src/lib/__init__.py", "")
    user.write("src/lib/text.py", "def shout(text): return text.upper()")
    user.write("src/late.py", "MARK = '!'")
    user.write("src/unused.py", "")
    top = """
        import helper

        def loud(line, end):
            import late
            return helper.words(helper.shout(line).replace("ROSE", "R" + late.MARK + end))
    """
    main = """
        mapper = functools.partial(loud, end="'$(x)${y}")
        job = Cluster().submit(mapper, helper.total, input="poem.txt", key="k")
        print([job.id, dict(job.pairs()), sorted(job.status().json["files"])])
    """
    first = user.script(top, main, name)
    files = sorted([name.removeprefix("src/"), "helper.py", "late.py", "lib"])
    assert first[0][1:] == [{"A": 3, "IS": 2, "R!'$(x)${y}": 3}, files]
    (user.directory / "src/lib/__pycache__/another.pyc").touch()
    assert user.script(top, main, name) == first


def test_a_module_of_a_package_runs_with_dash_m(user):
    user.write("app/__init__.py", "")
    user.write("app/steps.py", WORDS)
    top = "from . import steps\ndef words(line): return steps.words(line)"
    main = "print(*run(words, steps.total, input='poem.txt').lines(), sep='\\n')"
    user.write_script(top, main, "app/main.py")
    assert user.call("-m", "app.main").stdout == COUNTS


@pytest.mark.parametrize("uses_command_line", [True, False])
def test_a_chain_is_mended_as_its_error_suggests(user, workers, uses_command_line):
    here = user.directory
    user.write("in/good", "1\n")
    user.write("in/bad", "2\nthree\n")
    top = """
        def number(line):
            yield "n", int(line)

        def double(line):
            key, value = parse_pair(line)
            yield key, 2 * value
    """
    main = """
        cluster = Cluster()
        first = cluster.submit(number, input="in", output="a", key="a")
        last = cluster.submit(double, input=first, output="b", key="b")
        try:
            print([sorted(last.pairs()), len(list(first.lines()))])
        except JobFailed as error:
            assert (error.cause.id, error.status.id) == (first.id, last.id)
            assert "three" in first.logs(error.task)
            print([first.id, last.id, error.input, error.stderr])
    """
    ((first, last, source, stderr),) = user.script(top, main)
    assert "in/bad" in source and stderr.endswith("the mapper was called with 'three'")
    assert "int(line)" in stderr and "task.py" not in stderr
    advice = user.call("-c", f"import jobtracker as j; j.Cluster().job('{first}').wait()", status=1)
    reproduce, retry = map(shlex.split, re.findall(": jobtracker (job .*)", advice.stderr))
    assert "ValueError" in workers.run(*reproduce, status=1).err
    user.write_script(top.replace("int(line)", "3 if line == 'three' else int(line)"), main)
    if uses_command_line:
        assert workers.run(*reproduce, "--file", here / "script.py").out == "n\t2\nn\t3\n"
        workers.run(*retry, cwd=here)
    else:
        user.call("-c", f"import jobtracker as j; j.Cluster().job('{first}').retry('script.py')")
    read = f"""
        print(sorted(Cluster().job("{last}").pairs()))
        print(len(list(Cluster().job("{first}").lines())))
    """
    assert user.script("", read, "read.py") == [[("n", 2), ("n", 4), ("n", 6)], 3]


def test_output_is_read_from_a_workers_disk_without_its_side_files(user, workers):
    main = f"""
        cluster = Cluster()
        side = 'cat; echo side > "$mapreduce_task_output_dir/part-00000.index"'
        output = "node://a{user.directory}/disk/out"
        first = cluster.submit(side, input="poem.txt", output=output, compress="gzip")
        second = cluster.submit(words, total, input=first, output="counts")
        print([list(first.lines()), dict(second.pairs())])
        open("empty", "w").close()
        nothing = cluster.submit(words, input="empty", output="nothing")
        print([list(nothing.pairs()), list(cluster.submit(words, total, input=nothing).pairs())])
        for damage in lambda part: open(part, "w").close(), __import__("os").remove:
            damage("counts/part-00000")
            try:
                list(second.lines())
            except Error as error:
                print(repr(str(error)))
    """
    read, empty, cut, gone = user.script(WORDS, main)
    assert read == [POEM.splitlines(), {"a": 3, "is": 2, "rose": 3}] and empty == [[], []]
    assert "wrote 3 lines" in cut and "wrote 1 parts" in gone


def test_a_job_outlasts_a_timeout_and_has_no_output_once_killed(user, cluster):
    main = """
        job = Cluster().submit("cat", input="poem.txt")
        try:
            job.wait(timeout=0.01)
        except WaitTimeout:
            try:
                job.wait(timeout="10ms")
            except WaitTimeout:
                print(repr(job.status().state))
        job.kill()
        try:
            job.lines()
        except JobFailed as error:
            print(repr(error.status.state))
    """
    assert user.script("", main) == ["RUNNING", "KILLED"]


@pytest.mark.parametrize("is_local", [True, False])
def test_ctrl_c_stops_a_local_job_and_leaves_a_clusters(user, workers, is_local):
    mapper = "echo $$ > $HERE/pid; " + workers.gated()
    main = f"run({mapper!r}, each=[1], env={{'HERE': sys.path[0]}}, cluster={not is_local})"
    user.write_script("", main)
    script = workers.spawn(
        "script", "script.py", program=user.python, start_new_session=True, **user.options
    )
    workers.wait_for_starts(1)
    wait_for(lambda: "running" in script.log.read_text())
    os.killpg(script.pid, signal.SIGINT)
    assert script.wait(PATIENCE) == -signal.SIGINT
    assert list((user.directory / "tmp").iterdir()) == []
    if is_local:
        wait_for(lambda: not is_alive(int((user.directory / "pid").read_text())))
    else:
        job = re.search(r"to stop it: jobtracker job kill (\S+)", script.log.read_text())[1]
        workers.open_gate()
        workers.wait(job)
