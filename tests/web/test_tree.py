from workplans.web.plan.listed_files import MAX_DEPTH, file_tree


def rows(*files):
    return [(row.depth, row.name, row.kind) for row in file_tree(files)]


def test_folders_come_first_and_lone_ones_are_joined():
    assert rows(("README.md", "modify"), ("src/api/v1/b.py", "create"), ("./src/api/a.py", "modify")) == [
        (0, "src/api/", ""),
        (1, "v1/", ""),
        (2, "b.py", "create"),
        (1, "a.py", "modify"),
        (0, "README.md", "modify"),
    ]


def test_a_named_folder_keeps_its_row_and_kind():
    assert rows(("docs/", "modify"), ("docs/api/a.md", "create"))[:2] == [(0, "docs/", "modify"), (1, "api/", "")]


def test_the_first_kind_wins():
    assert rows(("a.py", "test"), ("a.py", "modify")) == [(0, "a.py", "test")]


def test_an_absolute_path_stays_absolute():
    assert [row.path for row in file_tree([("/etc/hosts", "modify")])] == ["/etc/", "/etc/hosts"]


def test_depth_is_bounded():
    tree = file_tree([("a/" * depth + "b", "modify") for depth in range(2000)])
    assert max(row.depth for row in tree) == MAX_DEPTH
    assert sum(not row.is_folder for row in tree) == 2000
