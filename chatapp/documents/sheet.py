from typing import Literal, NamedTuple

Form = Literal["plain", "markdown", "table"]


class Sheet(NamedTuple):
    """A page of a PDF, or all of another file."""

    text: str
    form: Form = "plain"
    page: int | None = None
    is_scan: bool = False
    code_page: str = ""

    @property
    def labelled(self) -> str:
        if self.is_scan:
            return f"[Page {self.page} is a picture, and could not be read.]\n{self.text}"
        return f"[Page {self.page}]\n{self.text}" if self.page else self.text
