from reference.prism.conftest import plugin

__all__ = ["plugin"]
