"""The order in which deployers apply objects on a first install."""

SUBSCRIPTION = "operators.coreos.com/Subscription"
# Objects from which a controller makes a CRD: the group, or its field, and the kind's field.
DEFINERS: dict[str, tuple[str | None, tuple[str, ...]]] = {
    "templates.gatekeeper.sh/ConstraintTemplate": (
        "constraints.gatekeeper.sh",
        ("crd", "spec", "names", "kind"),
    ),
    "apiextensions.crossplane.io/CompositeResourceDefinition": (None, ("names", "kind")),
}
