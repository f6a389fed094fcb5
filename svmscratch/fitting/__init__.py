"""From settings and data to a fitted model: the one path of the estimators, `train` and tuning.

Read `spec.py`, which says what to fit, and then `fit.py`. `LinearSVC` and `LinearSVR` solve other
problems, and have `linear.py`.
"""
