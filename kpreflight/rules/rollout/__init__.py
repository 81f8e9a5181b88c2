"""Progressive delivery: Argo Rollouts and Flagger."""

from kpreflight.kube.pods import ROLLOUT

ANALYSIS_TEMPLATE = "argoproj.io/AnalysisTemplate"
CLUSTER_ANALYSIS_TEMPLATE = "argoproj.io/ClusterAnalysisTemplate"
ANALYSIS_TEMPLATES = (ANALYSIS_TEMPLATE, CLUSTER_ANALYSIS_TEMPLATE)
FLAGGER_CANARY = "flagger.app/Canary"
EVERY_KIND = (ROLLOUT, *ANALYSIS_TEMPLATES, FLAGGER_CANARY)

LOAD_FOR: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("guards", "spec", "steps", "strategy"), (ROLLOUT,)),
    **dict.fromkeys(("analyses", "istio", "routers", "services"), (ROLLOUT,)),
    **dict.fromkeys(("fields", "missing"), EVERY_KIND),
    **dict.fromkeys(("flagger", "flagger_targets"), (FLAGGER_CANARY,)),
    "metrics": ANALYSIS_TEMPLATES,
    "minimum": (ROLLOUT, FLAGGER_CANARY),
}
