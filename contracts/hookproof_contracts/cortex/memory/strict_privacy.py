"""Redaction that the reference does beyond the specification. Each host's suite adds its own sessions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from hookproof import CouldNotTest, Finding
from hookproof.fakes.http import Reply
from hookproof.model.activity import Request
from hookproof.model.suite import Contract
from hookproof_contracts.cortex.fake import TITLES, FakeCortex
from hookproof_contracts.services.cases import Case
from hookproof_contracts.services.secrets import Haystack, sent_in

_SOURCE = "The reference plugins. Cortex's specification does not ask for it."
# Short, since a plugin may cut what it shows.
_IN_ID, _IN_TITLE, _IN_TYPE = "id7zq4k", "ti7zq4k", "ty7zq4k"


@dataclass(frozen=True)
class Sessions:
    """What a host adds."""

    with_id: Callable[[str], Case]
    recalling: Callable[[Callable[..., None]], Case]  # given a set-up of the server
    told: Callable[[Any], str]  # what the model got from a played case
    id_of: Callable[[Any], str]  # a real host may choose its own
    finding: Callable[[Any, Any, str, str, str], Finding]  # of the evidence, the played case and the words


def contracts(host: Sessions) -> list[Contract[Any]]:
    def id_case(evidence: Any) -> Case:
        return host.with_id(f"ses_<{evidence.tag}>{_IN_ID}</{evidence.tag}>")

    def recall_case(evidence: Any) -> Case:
        return host.recalling(lambda service, *_: _remember_spans(service, evidence.tag))

    def session_id(evidence: Any) -> Iterator[Finding]:
        played = evidence.played(id_case(evidence))
        if not (played.trace.requests and _IN_ID in host.id_of(played)):
            raise CouldNotTest("No request was seen in a session with a chosen id.")
        ways = [way for way, data in sent_in(played.trace.requests) if _IN_ID in Haystack(data)]
        for way in (ways or ["the text for the model"] * (_IN_ID in host.told(played)))[:1]:
            message = f"A private span in the session's id goes into {way}."
            yield host.finding(evidence, played, message, "redact the id at each use", r"(?i)session_?\.?id")

    def recall(evidence: Any) -> Iterator[Finding]:
        told = host.told(played := evidence.played(recall_case(evidence)))
        if TITLES[0] not in told:
            raise CouldNotTest("No stored memory was seen to reach the model.")
        if parts := [part for part, secret in (("title", _IN_TITLE), ("type", _IN_TYPE)) if secret in told]:
            message = f"A private span in a stored memory's {' and '.join(parts)} is shown to the model."
            fix = "redact what the server gives, since other clients store their text as it is"
            yield host.finding(evidence, played, message, fix, r"\btitle\b")

    rules = (
        (
            "session-id",
            "A private span in a session's id reaches neither server nor model.",
            session_id,
            id_case,
        ),
        ("recall", "A private span in a stored memory is not shown to the model.", recall, recall_case),
    )
    return [
        Contract(f"cortex.privacy.{name}", "warn", rule, _SOURCE, judge, _playing(case), is_pedantic=True)
        for name, rule, judge, case in rules
    ]


def _playing(case: Callable[[Any], Case]) -> Callable[[Any], object]:
    return lambda evidence: evidence.start([case(evidence)])


def _remember_spans(service: FakeCortex, tag: str) -> None:
    def with_another_type(_: Request, honestly: Callable[[], Reply]) -> Reply:
        reply = honestly()
        return replace(reply, body=reply.body.replace(b'"decision"', f'"<{tag}>{_IN_TYPE}</{tag}>"'.encode()))

    service.add_memory(f"{TITLES[0]} <{tag}>{_IN_TITLE}</{tag}>")
    service.tamper = with_another_type
