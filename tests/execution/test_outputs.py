import pytest

from pileup import PileupError
from pileup.execution.outputs import atomic_file, atomic_folder


def write(folder, *names, **options):
    with atomic_folder(folder, **options) as staged:
        for name in names:
            (staged / name).parent.mkdir(exist_ok=True)
            (staged / name).write_text("ours")


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("[!.]*") if path.is_file()}


def test_overwriting_removes_our_stale_files_and_no_others(tmp_path):
    write(tmp_path, "top", "a/kept", "a/stale", "b/stale")
    (tmp_path / "a/mine").write_text("mine")
    write(tmp_path, "a/kept", overwrite=True)
    assert contents(tmp_path) == {"a/kept": "ours", "a/mine": "mine"} and not (tmp_path / "b").exists()


@pytest.mark.parametrize(("mine", "ours"), [("z/mine", "z"), ("z", "z/plot")])
def test_a_file_and_a_folder_never_replace_each_other(mine, ours, tmp_path):
    (tmp_path / mine).parent.mkdir(exist_ok=True)
    (tmp_path / mine).write_text("mine")
    with pytest.raises(PileupError, match="in the way"):
        write(tmp_path, "first", ours, overwrite=True)
    assert contents(tmp_path) == {mine: "mine"}


def test_what_another_run_wrote_meanwhile_stays(tmp_path):
    with pytest.raises(PileupError, match="already exists"), atomic_folder(tmp_path / "out") as staged:
        (staged / "a").write_text("slower")
        write(tmp_path / "out", "a")
    assert contents(tmp_path) == {"out/a": "ours"}


def test_a_final_slash_names_no_file(tmp_path):
    with pytest.raises(PileupError, match="is a folder"), atomic_file(f"{tmp_path}/new/") as staged:
        staged.touch()
