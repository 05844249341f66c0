from reference.sdk.conftest import example, plugin

__all__ = ["example", "plugin"]
