"""A project with two trained models."""

import shutil

import pytest

import bench
from tests.runner.projects import Project


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("trained"))
    bench.run(project.suite(["mlp", "majority"]), jobs=1, out=project.out)
    return project


@pytest.fixture
def lab(project, trained):
    """A copy of it to work in. Nothing more needs training."""
    shutil.copytree(trained.folder, project.folder, dirs_exist_ok=True)
    return project
