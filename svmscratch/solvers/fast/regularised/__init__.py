"""The solvers of `LinearSVC` and `LinearSVR`, whose SVMs are a penalty on w plus a sum of losses.

Read `problem` first, then `gap`, which checks any answer by its duality gap, and then `solve`,
which chooses among three methods:

- `dual_descent` is coordinate descent on the dual, for the L2 penalty.
- `newton` is Newton's method on the primal, for the L2 penalty. `hessian` solves its equations,
  and `class_newton` is its form for Crammer and Singer's SVM.
- `primal_descent` is coordinate descent on the primal, for the L1 penalty. Each of its iterations
  solves a `lasso`.

The last two share `losses`, which has the line search, and `cholesky`. No method judges its own
answer. Each offers its answers to a `run`, which keeps the best.
"""
