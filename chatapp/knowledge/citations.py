from agents import Citation
from chatapp.documents import Passage


def cited(passage: Passage, source: str, url: str) -> Citation:
    return Citation(source=source, text=passage.text, page=passage.page, section=passage.section, url=url)
