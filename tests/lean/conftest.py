import shutil
from itertools import count

import pytest

from verifier.lean.project import Project
from verifier.lean.run import Lean


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """A project with no claims yet."""
    Project().write(made := tmp_path_factory.mktemp("lean"))
    return made


@pytest.fixture(scope="session")
def lean(folder):
    if (program := shutil.which("lean")) is None:
        pytest.skip("lean is not on the PATH")
    return Lean(program, folder)


@pytest.fixture(scope="session")
def objection(lean, folder):
    """What Lean holds against an exported claim; nothing if it accepts it."""
    numbers = count()

    def ask(source, about=""):
        project = Project()
        name = project.add(f"test {next(numbers)}", about, source)
        project.write(folder)
        return project.objection(lean, name)

    return ask
