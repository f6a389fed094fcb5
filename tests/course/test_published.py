import re

import pytest

from svmscratch.cli import main
from svmscratch.cli.play import PORT
from svmscratch.course.notebooks import course_files
from svmscratch.course.published import playground_address

SITE = "https://example.org/course/playground/"
LOCAL = f"http://127.0.0.1:{PORT}/"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("handout")
    assert main(["tutorials", "copy", str(folder), "--playground", f"{SITE[:-1]}#preset=xor"]) == 0
    return folder


def scenes(text, address):
    return re.findall(rf"\]\({re.escape(address)}(#[^)]+)\)", text)


def test_every_link_leads_to_the_same_scene_on_the_site(folder):
    linking = set()
    for name, contents in course_files().items():
        if name.endswith((".ipynb", ".md")):
            text = (folder / name).read_text("utf-8")
            assert scenes(text, SITE) == scenes(contents.decode(), LOCAL), name
            assert f"({LOCAL}" not in text, name
            if scenes(text, SITE):
                linking.add(name)
    assert {"00_the_whole_path.ipynb", "manual/teaching.md"} <= linking


def test_only_a_notebook_with_local_links_asks_for_the_server(folder):
    for name, contents in course_files().items():
        if name.endswith(".ipynb"):
            assert (b"`svmscratch play`" in contents) == (LOCAL.encode() in contents), name
            assert not re.search("svmscratch play|127.0.0.1", (folder / name).read_text("utf-8"))
    assert "In the playground, drag" in (folder / "01_margins.ipynb").read_text("utf-8")


def test_the_manual_still_gives_the_address_of_the_local_server(folder):
    assert f"\n{LOCAL}#preset=" in (folder / "manual/playground.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("given", "address"),
    [
        (SITE, SITE),
        (SITE[:-1], SITE),
        (f" {SITE}#preset=xor\n", SITE),
        (f"{SITE}index.html#preset=xor", f"{SITE}index.html"),
        ("HTTP://example.org:8000", "http://example.org:8000/"),
        ("http://[::1]:8000/v1.2", "http://[::1]:8000/v1.2/"),
        ("https://example.org/~ann/my%20svm", "https://example.org/~ann/my%20svm/"),
        ("https://example.org/a b(c)[d]", "https://example.org/a%20b%28c%29%5Bd%5D/"),
        ('https://example.org/<$|\\"ö', "https://example.org/%3C%24%7C%5C%22%C3%B6/"),
        ("https://example.org/svm?term=(a b)&x=1", "https://example.org/svm/?term=%28a%20b%29&x=1"),
    ],
)
def test_an_address_is_made_fit_for_a_link(given, address):
    assert playground_address(given) == address


@pytest.mark.parametrize(
    "given",
    [
        "",
        "example.org/playground",
        "//example.org/playground",
        "file:///home/ann/playground",
        "ftp://example.org/",
        "https://",
        "https:/example.org",
        "https://my site.org/",
        "https://example.org:port/",
        "http://[::1/",
        "https://example.org/\udcff",
    ],
    ids=ascii,
)
def test_what_is_no_web_address_is_refused_before_anything_is_written(given, tmp_path, capsys):
    assert main(["tutorials", "copy", str(tmp_path / "new"), "--playground", given]) == 2
    assert "https://example.org/course/playground/" in capsys.readouterr().err
    assert not (tmp_path / "new").exists()


def test_it_says_when_kept_files_keep_their_links(tmp_path, capsys):
    def says_so(*flags):
        assert main(["tutorials", "copy", str(tmp_path), *flags]) == 0
        return "links in the kept files were not changed" in capsys.readouterr().out

    (tmp_path / "textbook.py").write_text("This file has no links.")
    assert not says_so("--playground", SITE)
    assert not says_so()
    assert says_so("--playground", "https://example.org/elsewhere/")
    assert scenes((tmp_path / "01_margins.ipynb").read_text("utf-8"), SITE)
