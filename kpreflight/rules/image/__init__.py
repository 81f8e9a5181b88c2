"""The `image` family."""

from kpreflight.images.uses import IMAGE_USERS, image_uses
from kpreflight.rules.registry import prepare

LOAD_FOR = dict.fromkeys(("references", "contents"), IMAGE_USERS)

prepare("image", IMAGE_USERS, image_uses)
