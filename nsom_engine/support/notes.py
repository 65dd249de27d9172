"""Notes for the user that a program can also tell apart, whatever their wording."""

from enum import StrEnum


class Topic(StrEnum):
    """Projects store these values."""

    ABSENT = "absent"
    STRAY_TEXT = "stray-text"
    EARLIER_FILLS = "earlier-fills"
    SPARSE_COLUMNS = "sparse-columns"
    OPEN_QUARTERS = "open-quarters"


class Note(str):
    """Plain text to any caller that does not ask for its topic."""

    topic: Topic

    @classmethod
    def on(cls, topic: Topic, text: str) -> "Note":
        note = cls(text)
        note.topic = topic
        return note


def topic_of(note: str) -> Topic | None:
    return note.topic if isinstance(note, Note) else None
