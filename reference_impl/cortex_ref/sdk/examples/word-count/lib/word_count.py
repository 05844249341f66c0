#!/usr/bin/env python3
import json
import sys

text = json.load(sys.stdin.buffer)["input"].get("text")
if isinstance(text, str):
    print(json.dumps({"output": str(len(text.split())), "is_error": False}))
else:
    print(json.dumps({"output": "text must be a string", "is_error": True}))
