import numpy as np

from svmscratch import Problem, solve
from svmscratch.views import style
from svmscratch.views.svm_figures import plot_boundary


def test_names_in_any_script_are_drawn_without_a_warning(tmp_path):
    figure, (ax,) = style.panels(1, 1)
    plot_boundary(solve(Problem(np.eye(2), ["猫", "कुत्ता ⌖"])), ax)
    style.save(figure, tmp_path / "names.png")
    legend = " ".join(text.get_text() for text in ax.get_legend().get_texts())
    assert "猫" in legend or "<U+732B>" in legend


def test_a_letter_that_no_font_has_is_spelled_out(monkeypatch):
    assert style.literal("Ωж") == "Ωж"
    monkeypatch.setattr(style, "_letters", lambda font: frozenset(range(128)))
    assert style.literal("a猫") == "a<U+732B>"
