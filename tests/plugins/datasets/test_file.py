from robench_plugins.datasets.file import File


def test_options_and_core(tmp_path):
    (path := tmp_path / "log").write_text("x;a;1\ny;a;2\nx;b;3\ny;b;4\nz;b;5\nz;c;5\n")
    dataset = File(path=path, columns=["item", "user", "rating"], core=2).load()
    assert (dataset.user_ids.tolist(), dataset.item_ids.tolist()) == (["a", "b"], ["x", "y"])
    assert dataset.ratings.values.tolist() == [1, 2, 3, 4]
