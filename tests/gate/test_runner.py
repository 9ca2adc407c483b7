"""Caps, isolation, determinism, interruption and Dask."""

import os
import signal
import sys

import pytest

LOOPS = "\n@claim(expect='refuted')\ndef loops(w):\n    while True: pass\n"
HUNGRY = "\n@claim\ndef hungry(w):\n    held = []\n    while True: held.append(bytes(1 << 26))\n"
WAITS = """
    import os, pathlib, time

    @claim
    def waits(w):
        if not pathlib.Path("go").exists():
            pathlib.Path("pid.new").write_text(str(os.getpid()))
            os.rename("pid.new", "pid")
            time.sleep(600)
        yield term(1) == 1
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's memory cap, or its /proc")


def waiting_process(project):
    project.wait((project.folder / "pid").exists)
    return int((project.folder / "pid").read_text())


def has_ended(pid):
    try:
        with open(f"/proc/{pid}/stat") as status:
            return status.read().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


@linux
def test_caps_and_crashes_end_undecided_and_the_others_report(project):
    crashes = "\n@claim\ndef crashes(w):\n    import os\n    os.kill(os.getpid(), 9)\n"
    project.write("c.py", LOOPS, HUNGRY, crashes, project.true)
    code, results = project.verify("c.py", "--max-seconds", 3, "--max-memory", 1024)
    assert (code, results["c.true"]["verdict"], results["c.loops"]["expected"]) == (1, "proved", "refuted")
    for name, cause in ("loops", "3 s"), ("hungry", "1024 MB"), ("crashes", "crashed"):
        assert results[f"c.{name}"]["verdict"] == "undecided" and cause in results[f"c.{name}"]["reason"]


def test_state_and_prints_do_not_leak(project):
    claims = """
        import math, os
        print("on import")

        @claim
        def meddles(w):
            print("in Python")
            os.write(1, b"below Python")
            math.meddled = True
            os.chdir("/")
            yield term(1) == 1

        @claim
        def untouched(w):
            yield term(int(hasattr(math, "meddled") or not os.path.exists("c.py"))) == 0
    """
    project.write("c.py", claims)
    assert project.verdicts("c.py", "--jobs", 1) == (0, {"c.meddles": "proved", "c.untouched": "proved"})


def test_output_is_the_same_for_every_hash_seed_and_number_of_jobs(project):
    claims = """
        from verifier import exists, iid

        @claim
        def unordered(w):
            yield term(len(w.choice("word", list({"a", "bb", "ccc", "dddd", "eeeee"})))) == 0

        @claim
        def raises(w):
            raise ValueError(object())

        @claim
        def nameless(w):
            w.choice("thing", [object(), len])
            yield exists("x", [object(), lambda: 0, iid({0: {1: 1}})], lambda x: term(0) == 1)
    """
    project.write("c.py", claims)
    for n in 1, 2:
        project.verify("c.py", "binarisation.lemma_17", "--out", f"out{n}", "--jobs", n, PYTHONHASHSEED=str(n))
    assert project.files("out1") == project.files("out2")
    assert {"witnesses/c.unordered.json", "witnesses/c.nameless.json"} <= set(project.files("out1"))


def test_scope_widens_and_never_narrows(project):
    project.write("c.py", "@claim(scope=Scope(horizon=2))\ndef short(w):\n    yield term(int(w.horizon('m'))) < 4\n")
    code, results = project.verify("c.py", "--scope", "horizon=1")
    assert (code, results["c.short"]["strength"], results["c.short"]["scope"]["horizon"]) == (0, "bounded", 2)
    assert project.verdicts("c.py", "--scope", "horizon=4, actions=3") == (1, {"c.short": "refuted"})


@linux
@pytest.mark.parametrize("how", ["Ctrl-C", "killed"])
def test_stopping_a_run_stops_its_workers_and_keeps_earlier_output(project, how):
    project.write("first.py", project.false)
    project.write("second.py", WAITS)
    project.verify("first.py")
    before = project.files()
    run = project.start("verify", "second.py")
    worker = waiting_process(project)
    if how == "Ctrl-C":
        os.killpg(run.pid, signal.SIGINT)
    else:
        run.kill()
    _, err = run.communicate()
    project.wait(lambda: has_ended(worker))
    assert run.returncode == (130 if how == "Ctrl-C" else -signal.SIGKILL)
    assert "Traceback" not in err and project.files() == before


@linux
def test_a_dask_cluster_that_loses_a_worker_gives_the_same_files(project):
    distributed = pytest.importorskip("distributed")
    project.write("c.py", WAITS, HUNGRY, project.true, project.false)
    arguments = "verify", "c.py", "lemma_02.joint", "--no-pdf", "--max-memory", 1024
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(host="127.0.0.1", n_workers=2, threads_per_worker=1, **quiet) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        pids = client.run(os.getpid).values()
        run = project.start(*arguments, "--out", "there", "--scheduler", cluster.scheduler_address)
        ancestor = claim = waiting_process(project)
        while ancestor not in pids:
            with open(f"/proc/{ancestor}/stat") as status:
                ancestor = int(status.read().rpartition(")")[2].split()[1])
        (project.folder / "go").touch()
        os.kill(ancestor, signal.SIGKILL)
        _, err = run.communicate()
    assert run.returncode == 1 and "Traceback" not in err and has_ended(claim)
    project.run(*arguments, "--out", "here")
    assert project.files("there") == project.files("here")
    assert b'"id": "c.waits",\n   "verdict": "proved"' in project.files("there")["results.json"]
