"""What turns a form with a file into the JSON request of the same job, and its answer into the file's."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from stickbreaker.core.errors import InputError
from stickbreaker.formats import json_in
from stickbreaker.schemas.files import FileForm
from stickbreaker.settings import Limits
from stickbreaker.web.bodies import Model, validate
from stickbreaker.web.cost import Cost
from stickbreaker.web.plan import Answer, Plan

if TYPE_CHECKING:
    from stickbreaker.formats.csv.reader import Reader


@dataclass
class Upload:
    form: FileForm
    document: dict[str, Any]  # the form's fields as they were sent
    limits: Limits

    def read(self, *wanted: str | None) -> "Reader":
        """Open the file. `wanted` has the column names that the caller gave."""
        from stickbreaker.formats.csv.reader import Reader  # Arrow is slow to import

        self._reader = Reader(self.form, list(wanted), self.limits)
        return self._reader

    def json_file(self, field: str) -> Any:
        """What a second file holds."""
        content = getattr(self.form, field)
        Cost(memory=json_in.memory_to_parse(content)).check(self.limits)
        try:
            return json_in.parse(content)
        except (json_in.UnreadableError, InputError):
            raise InputError(field, "This file is not JSON. Send it as it was saved.") from None

    def request(self, model: type[Model], /, **data: Any) -> Model:
        """The job's request: the form's options, with the file's data."""
        given = self.document | ({"seed": self.form.seed} if hasattr(self.form, "seed") else {})
        options = {name: value for name, value in given.items() if name in model.model_fields}
        return validate(model, options | data, self.limits)

    def with_source(self, plan: Plan) -> Plan:
        source, caveats = self._reader.source, self._reader.caveats

        def answer() -> Answer:
            plain = plan.answer()
            warnings = {"warnings": caveats + plain.fields["warnings"]} if caveats else {}
            return replace(plain, fields=plain.fields | warnings | {"source": source})

        return replace(plan, answer=answer)
