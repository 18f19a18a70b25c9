from contextlib import closing

from pytest_methodgen.project.folders import FolderIndex


def test_an_index_of_one_archive_is_read_back(tmp_path):
    (archive := tmp_path / "one.jar").touch()

    for names in (["a/Cart.class", "a/Price.class", "a/Tax.class"], []):
        with closing(FolderIndex(archive)) as index:
            assert list(index.walk()) == [(str(tmp_path), [], ["one.jar"])]
            assert sorted(index.simple_names(str(archive), lambda _, names=names: names)) == ["Cart", "Price", "Tax"]
