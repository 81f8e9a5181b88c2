"""CEL as Kubernetes has it. cel-cpp parses and evaluates; this package adds what it lacks.

`checker` walks the tree from `syntax`, for types and `costs`, and collects the `patches` after
which `programs` can evaluate it. `verdicts` and `crd_rules` turn its errors into findings.
"""
