from reference.agent_plugins.conftest import package

__all__ = ["package"]
