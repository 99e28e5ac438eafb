"""Every command gives one clear line when its output, a file or an argument is bad. `auditor` refuses tracebacks."""

import os
import resource
import subprocess

import pytest
from click.testing import CliRunner

from auditor.cli import COMMANDS, main
from auditor.config.files import ConfigError, replace_file
from benchmarks.processes import AUDITOR
from tests.support.product import write_config
from tests.support.stories import SHOP, loaded

LONG = "x" * 5000
# One for each way in which a command writes.
WRITERS = [["report", "--tag", "acme"], ["export", "--format", "csv"], ["export"], ["history"], ["--help"]]


@pytest.fixture
def folder(story, tmp_path, monkeypatch):
    story.rewrite({"url": SHOP, "tags": ["acme"]})
    story.sweeps([loaded("a"), loaded("a", "b")])
    write_config(tmp_path, sites=[{"url": SHOP, "tags": ["acme"]}])
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(*args, **options):
    return subprocess.run([AUDITOR, *args], **{"stderr": subprocess.PIPE, "text": True, "timeout": 200} | options)


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("args", WRITERS, ids=" ".join)
def test_a_full_disk_is_an_error(args):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        result = run(*args, stdout=full)
    assert (result.returncode, result.stderr) == (
        2,
        "Error: The output could not be written: No space left on device.\n",
    )


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("args", [["export"], ["share", "acme"]], ids=" ".join)
def test_a_closed_pipe_ends_a_command_quietly(args):
    reading, writing = os.pipe()
    os.close(reading)
    result = run(*args, stdout=writing)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, "")


def test_a_file_that_cannot_be_written_whole_is_not_left_behind(tmp_path):
    result = run("init", "a.test", cwd=tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)))
    assert result.stderr == "Error: config.toml: File too large\n"
    assert list(tmp_path.iterdir()) == []


def test_a_pipe_or_device_is_never_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ConfigError, match="not a regular file"):
        replace_file(tmp_path / "pipe", "text")


def refusal(*args):
    result = CliRunner().invoke(main, args, catch_exceptions=False)
    assert result.exit_code == 2
    return result.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_an_argument_that_is_not_utf_8_is_refused(command):
    assert r"The argument caf\xe9 is not UTF-8" in refusal(command, os.fsdecode(b"caf\xe9"))


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    "args",
    [
        ["backup"],
        ["check", "--sites"],
        ["check", "--baseline"],
        ["check", "--config"],
        ["init", "a.test", "--config"],
        *([name, "--config"] for name in ("serve", "run", "history", "export", "worker")),
    ],
    ids=" ".join,
)
def test_a_very_long_file_name_is_refused(args):
    assert refusal(*args, LONG) == f"Error: {LONG[:199]}…: File name too long\n"
