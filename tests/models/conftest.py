import pytest

from svmscratch.data import load_dataset
from svmscratch.models import fit_model

# The models that format 3 added, with data for each.
RECIPES = {
    "probabilities": ("iris", {"probability": True}),
    "two-probabilities": ("moons", {"probability": True}),
    "nu-SVC": ("iris", {"nu": 0.3}),
    "epsilon-SVR": ("sinc", {"task": "regress", "epsilon": 0.05}),
    "nu-SVR": ("sinc", {"task": "regress", "nu": 0.4}),
    "one-class": ("iris", {"task": "outliers", "nu": 0.2}),
}


@pytest.fixture(params=RECIPES)
def fit_each(request):
    """Fits one of them with more options, and gives the model and its data."""

    def fit(change=lambda data: data, **more):
        name, options = RECIPES[request.param]
        data = change(load_dataset(name).take(slice(None, None, 2)))
        return fit_model(data, **options, **more), data

    return fit
