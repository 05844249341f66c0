"""A stand-in for something that a plugin talks to."""

from typing import Protocol, TypeVar

Question = TypeVar("Question", contravariant=True)
Answer = TypeVar("Answer", covariant=True)


class Fake(Protocol[Question, Answer]):
    """Answers as a service, a program or a model would. It may remember what it was asked."""

    def __call__(self, question: Question, /) -> Answer: ...
