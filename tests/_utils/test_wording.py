import pytest
from hypothesis import given
from hypothesis import strategies as st

from svmscratch._utils.wording import distinct, listing, printable, quoted, shortened

LONG = "concentration of dissolved oxygen, measured at the river's mouth in "


def test_a_long_name_keeps_its_ending():
    assert shortened(LONG + "2019", 24) == "concentrati...th in 2019"
    assert shortened("short", 5) == "short"
    first, second = listing([LONG + "2019", LONG + "2020"]).split(", ")
    assert (first[-4:], second[-4:], len(first)) == ("2019", "2020", 40)
    assert quoted(LONG[:40] + " in 2019").endswith(" in 2019'")


@pytest.mark.parametrize(
    ("count", "expected"),
    [(2, "0, 1"), (3, "0, 1, 2"), (4, "0, 1, 2, 3"), (5, "0, 1 and 3 more")],
)
def test_a_list_never_hides_just_one_or_two_items(count, expected):
    assert listing(range(count), 2) == expected


def test_names_that_differ_in_the_middle_show_the_difference():
    first, second = distinct([LONG + "spring" + LONG, LONG + "autumn" + LONG], 40)
    assert ("spring" in first, "autumn" in second, len(first)) == (True, True, 40)


@given(st.lists(st.text("ab", max_size=4), max_size=6), st.integers(5, 30), st.integers(0, 40))
def test_different_names_stay_different(middles, longest, padding):
    names = ["a" * padding + middle + "b" * padding for middle in middles]
    assert len(set(distinct(names, longest))) == len(set(names))


@pytest.mark.parametrize(
    "name", ["نیم\u200cسبز", "👩\u200d🔬", "prix\u00a0net", "身長\u3000cm", "שם\u200f"]
)
def test_what_a_language_needs_is_not_escaped(name):
    assert (printable(name), quoted(name)) == (name, f"'{name}'")


def test_controls_are_spelled_out():
    assert printable("a\x1b[2J\u202e\udcff\x85\nb") == "a\\x1b[2J\\u202e\\udcff\\x85\nb"
    assert quoted("it's\n") == '"it\'s\\n"'
