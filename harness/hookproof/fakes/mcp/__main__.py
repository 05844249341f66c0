"""Run the folder as a package under a name of its own, whether or not hookproof can be imported."""

import os
import sys
from importlib import import_module
from types import ModuleType

if __name__ == "__main__":
    package = sys.modules["fake_mcp"] = ModuleType("fake_mcp")
    package.__path__ = [os.path.dirname(os.path.abspath(__file__))]
    import_module("fake_mcp.program").main()
