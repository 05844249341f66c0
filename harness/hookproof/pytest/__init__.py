"""What the pytest plugin does once it is used. pytest itself loads only `hookproof_pytest`."""
