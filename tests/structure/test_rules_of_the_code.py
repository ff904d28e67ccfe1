"""The rules of docs/architecture.md that import-linter cannot check."""

import ast
import graphlib
import re

import grimp
import pytest

from support.world import REPOSITORY

PACKAGES = {"store": "earmark", "tui": "earmark_tui", "agent": "earmark_agent", "cli": "earmark_cli"}
DOORS = ("tui", "agent", "cli")
LOOKUPS = ("getattr", "import_module")


def files_matching(pattern, *folders):
    paths = (path for folder in folders for path in sorted((REPOSITORY / folder).rglob("*.py")))
    return [str(path.relative_to(REPOSITORY)) for path in paths if re.search(pattern, path.read_text())]


def test_no_imports_go_in_a_circle():
    """Those inside functions and for type checking count too."""
    graph = grimp.build_graph(*PACKAGES.values(), cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" <- ".join(error.args[1]))


def test_no_door_reaches_behind_the_front():
    assert files_matching(r"\.backend\b", *DOORS) == []


def test_only_the_policy_asks_whether_a_project_is_trusted():
    """`operations/trust.py` is the person's switch, and the other two hand the answer to the policy."""
    assert files_matching(r"\.(trusts|has_trust)\(", *PACKAGES) == [
        "store/earmark/operations/trust.py",
        "store/earmark/stores/directory.py",
        "store/earmark/stores/personal.py",
    ]
    assert files_matching(r"history\.modelSearch\"\]", *PACKAGES) == ["store/earmark/policy.py"]


def test_the_sql_of_the_projects_database_stays_in_its_store():
    with_sql = files_matching(
        r"\b(FROM|INTO|UPDATE) (records|events|tombstones|intents|aliases)\b|\bLIVE\b", *PACKAGES
    )
    assert {path.rpartition("/")[0] for path in with_sql} == {"store/earmark/stores/workspace"}


def test_no_function_or_module_is_found_by_a_built_string():
    built = []
    for folder in PACKAGES:
        for path in (REPOSITORY / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                is_lookup = isinstance(node, ast.Call) and getattr(node.func, "id", "") in LOOKUPS
                if is_lookup and any(
                    isinstance(argument, ast.JoinedStr | ast.BinOp) for argument in node.args
                ):
                    built.append(f"{path}:{node.lineno}")
    assert built == []


def test_the_system_calls_that_differ_between_systems_are_in_one_module():
    calls = r"fcntl\.(fcntl|flock|lockf)|os\.(f(data)?sync|fchmod|[fl]?chown|geteuid)\("
    assert files_matching(calls, *PACKAGES) == ["store/earmark/system/calls.py"]
