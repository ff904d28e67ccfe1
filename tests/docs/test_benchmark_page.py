"""The table of benchmarks/README.md is written in parts."""

from benchmarks.harness.page import END, START, rewrite_page


def report(*rows, conditions="Wall time; Python 3.11."):
    return "\n".join(
        ["| Measure | Figure |", "| --- | --: |", *(f"| {row} |" for row in rows), "", conditions]
    )


OLD = report(
    *("**Search** | ", "small | 1", "… worst | 2", "large | 3", "… worst | 4", "large | 5"),
    *("**Notes** | ", "small | 6"),
    conditions="Wall time; Python 3.11, fzf 0.73.",
)


def written(tmp_path, new, *, is_partial):
    page = tmp_path / "page.md"
    page.write_text(f"above\n{START}\n\n{OLD}\n\n{END}\nbelow\n", "utf-8")
    rewrite_page(page, new, is_partial=is_partial)
    return page.read_text("utf-8").removeprefix(f"above\n{START}\n\n").removesuffix(f"\n\n{END}\nbelow\n")


def test_a_partial_run_keeps_the_rows_that_it_did_not_measure(tmp_path):
    new = report(
        "**Search** | ", "large | 7", "… worst | 8", "large | 9", "huge | 10", "**Pi** | ", "key | 11"
    )
    assert written(tmp_path, new, is_partial=True) == report(
        *("**Search** | ", "small | 1", "… worst | 2", "large | 7", "… worst | 8", "large | 9", "huge | 10"),
        *("**Notes** | ", "small | 6", "**Pi** | ", "key | 11"),
        conditions="Wall time; Python 3.11, fzf 0.73.",
    )


def test_rows_from_another_setting_keep_its_description(tmp_path):
    new = report("**Notes** | ", "small | 7", conditions="CPU time; Python 3.12.")
    text = written(tmp_path, new, is_partial=True)
    assert text.endswith("Wall time; Python 3.11, fzf 0.73.\n\nCPU time; Python 3.12.")


def test_a_whole_run_leaves_no_old_row(tmp_path):
    new = report("**Notes** | ", "small | 7")
    assert written(tmp_path, new, is_partial=False) == new
