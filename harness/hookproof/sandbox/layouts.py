"""Where a plugin is installed, and how the machine around it may differ."""

from enum import StrEnum


class Layout(StrEnum):
    """Where the plugin's copy lies. The later ones take away what may break it, to find the cause."""

    INSTALLED = "installed"  # in a folder named for its version, with a space in the path
    NO_SPACE = "no-space"
    CHECKOUT = "checkout"  # no space, and the folder has the name that the author's has


class Quirk(StrEnum):
    """A way in which a user's machine can differ from the author's."""

    SPACED_PROJECT = "spaced-project"
    SUBFOLDER = "subfolder"  # the session has changed into a folder of the project
    LEGACY_ENCODING = "legacy-encoding"
    MODULE_PARENT = "module-parent"  # a package.json above the plugin says "type": "module"
