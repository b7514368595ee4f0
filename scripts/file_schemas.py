"""The JSON Schemas of rules files and scenario files, for editors."""

import ast
import inspect
from itertools import pairwise
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core.core_schema import ModelSchema

from holdfire.rules.fields import RulesFile
from holdfire.rules.written import Written
from holdfire.scenarios.fields import Scenario


def rules_file() -> dict[str, Any]:
    return _schema(RulesFile, "A holdfire rules file")


def scenario_file() -> dict[str, Any]:
    return _schema(list[Scenario], "A holdfire scenario file")


def _schema(kind: Any, title: str) -> dict[str, Any]:
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": title}
    return TypeAdapter(kind).json_schema(schema_generator=_WithDocstrings) | head


class _WithDocstrings(GenerateJsonSchema):
    """Describes each field by the docstring that follows it in the source."""

    def model_schema(self, schema: ModelSchema) -> dict[str, Any]:
        result, model = super().model_schema(schema), schema["cls"]
        for base in (each for each in reversed(model.__mro__) if issubclass(each, Written)):
            for field, after in pairwise(ast.parse(inspect.getsource(base)).body[0].body):
                match field, after:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        key = model.model_fields[name].alias or name
                        result["properties"][key]["description"] = inspect.cleandoc(text)
        return result
