"""Arguments made from schemas, and schemas that are anything at all."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft7Validator, Draft202012Validator

from hookproof.hosts.mcp.inputs import bad_arguments, good_arguments
from hookproof_contracts.mcp.dialects import misfit
from hookproof_contracts.mcp.schema_parts import is_plain
from hookproof_contracts.mcp.schemas import schema_flaw

KEYS = "type properties required items enum default $ref $schema anyOf allOf minimum maximum multipleOf a"
LEAVES = st.sampled_from(
    ["#", "#/properties/a", "object", "array", "integer", "a", 0, -1.5, 1e300, True, None]
)
ANYTHING = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
)


@pytest.mark.parametrize(
    "part",
    [
        {"type": "string", "minLength": 20},
        {"type": "string", "maxLength": 2},
        {"type": "string", "enum": ["b"]},
        {"type": "integer", "minimum": 5, "multipleOf": 4},
        {"type": "number", "exclusiveMinimum": 0, "maximum": 0.5},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        {"type": "integer", "exclusiveMaximum": -3},
        {"type": ["null", "boolean"]},
        {"anyOf": [{"type": "null"}, {"type": "integer"}]},
        {"type": "array", "minItems": 2, "items": {"$ref": "#/$defs/Node"}},
        {"type": "array", "prefixItems": [{"const": 1}, {"type": "string"}], "items": False},
        {"allOf": [{"$ref": "#/$defs/Node"}, {"required": ["more"]}]},
    ],
)
def test_good_arguments_fit_and_bad_ones_do_not(part):
    node = {
        "type": "object",
        "required": ["n"],
        "properties": {"n": {"type": "integer"}, "next": {"$ref": "#"}},
    }
    schema = {"type": "object", "required": ["x"], "properties": {"x": part}, "$defs": {"Node": node}}
    validator = Draft202012Validator(schema)

    validator.validate(good_arguments(schema))
    assert {validator.is_valid(bad) for bad in bad_arguments(schema)} == {False}


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(ANYTHING)
def test_no_schema_breaks_the_probe(part):
    schema = {"type": "object", "required": ["a"], "properties": {"a": part}}
    assert json.dumps([good_arguments(schema), *bad_arguments(schema)], allow_nan=False).startswith('[{"a"')
    assert schema_flaw(schema, of_an_object=True) != ""
    for dialect in (Draft7Validator, Draft202012Validator) if is_plain(schema) else ():
        dialect.check_schema(schema, format_checker=None)


def test_patterns_are_javascripts_and_no_reference_is_fetched():
    assert misfit("é", {"pattern": r"^\p{L}$"}) is None
    assert misfit("1", {"pattern": r"^\p{L}$"})
    with pytest.raises(LookupError):
        misfit(1, {"$ref": "https://example.invalid/schema"})
