"""Operator Lifecycle Manager: bundles, catalogs and subscriptions."""

from kpreflight.kube.pods import CSV
from kpreflight.kube.resource import COMPANION_GROUP

SUBSCRIPTION = "operators.coreos.com/Subscription"
OPERATOR_GROUP = "operators.coreos.com/OperatorGroup"
CATALOG_SOURCE = "operators.coreos.com/CatalogSource"
CLUSTER_CATALOG = "olm.operatorframework.io/ClusterCatalog"

ANNOTATIONS = f"{COMPANION_GROUP}/BundleAnnotations"
PACKAGE = f"{COMPANION_GROUP}/CatalogPackage"
CHANNEL = f"{COMPANION_GROUP}/CatalogChannel"
BUNDLE = f"{COMPANION_GROUP}/CatalogBundle"

LOAD_FOR: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("csv", "examples", "owned", "upgrades", "webhooks"), (CSV,)),
    "bundles": (CSV, ANNOTATIONS),
    "catalog_files": (PACKAGE, CHANNEL, BUNDLE),
    "catalog_sources": (CATALOG_SOURCE, CLUSTER_CATALOG),
    "fields": (CSV, SUBSCRIPTION, OPERATOR_GROUP, CATALOG_SOURCE),
    "groups": (CSV, SUBSCRIPTION, OPERATOR_GROUP),
    "subscriptions": (SUBSCRIPTION,),
}
