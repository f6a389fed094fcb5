"""Where gradient descent goes on any data: separable or not, and with any number of classes.

A point is called stuck if no w can give it a positive margin without giving another point a
negative one. The other points are separable. The stuck points span a space V, and within V their
loss has a minimiser, the offset v. Orthogonally to V the separable points have a hard-margin SVM,
w_hat. Descent follows the ray

    w_t = v + w_hat log t + ...

and on the separable points, eta t q_i tends to that SVM's alpha_i. Start with `check.py`.
Many separable classes reach that limit by real steps, in `accelerated.py`.

Where other optimisers go is the subject of `optimiser_comparison.py` and `norms.py`.
"""
