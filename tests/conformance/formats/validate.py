"""Usage: validate.py SCHEMA DOCUMENT. Schemas that SCHEMA refers to lie beside it."""

import json
import sys
from pathlib import Path
from typing import Any

from jsonschema import FormatChecker
from jsonschema.validators import validator_for
from referencing import Registry, Resource


def main() -> None:
    schema_path, document_path = map(Path, sys.argv[1:])
    schema = json.loads(schema_path.read_text())
    neighbours = (json.loads(path.read_text()) for path in schema_path.parent.glob("*.json"))
    registry: Registry[Any] = Registry().with_resources(
        (each["$id"], Resource.from_contents(each)) for each in neighbours if "$id" in each
    )
    validator = validator_for(schema)(schema, registry=registry, format_checker=FormatChecker())
    errors = validator.iter_errors(json.loads(document_path.read_text()))
    if messages := [f"{error.json_path}: {error.message[:300]}" for error in errors]:
        sys.exit("\n".join(messages))


if __name__ == "__main__":
    main()
