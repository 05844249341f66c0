"""What each route does. A handler gets the store, the request and the id in its path, if any."""

from collections.abc import Callable

from cortex_ref.memory.errors import NotFound
from cortex_ref.memory.fields import DEFAULT_LIMIT, MAX_LIMIT, optional_text, required_text, whole_number
from cortex_ref.memory.messages import Request, Response, reply
from cortex_ref.memory.observations import Filter
from cortex_ref.memory.settings import SERVER
from cortex_ref.memory.store import Store


def health(store: Store, request: Request) -> Response:
    return reply(200, {"status": "ok"})


def me(store: Store, request: Request) -> Response:
    """There is one token, so there is one principal."""
    if store.mode != SERVER:
        raise NotFound("this route exists only in server mode")
    return reply(200, {"id": "owner", "type": "token", "mode": store.mode})


def create_session(store: Store, request: Request) -> Response:
    return reply(201, store.sessions.create(request.json()))


def get_session(store: Store, request: Request, session_id: str) -> Response:
    return reply(200, store.sessions.get(session_id))


def end_session(store: Store, request: Request, session_id: str) -> Response:
    store.sessions.end(session_id, request.json())
    return reply(200, {"status": "ended"})


def reopen_session(store: Store, request: Request, session_id: str) -> Response:
    return reply(200, store.sessions.reopen(session_id))


def add_prompt(store: Store, request: Request) -> Response:
    return reply(201, store.ids.shown(store.sessions.add_prompt(request.json()), "prompt"))


def save_observation(store: Store, request: Request) -> Response:
    return reply(201, store.ids.shown(store.observations.save(request.json())))


def list_observations(store: Store, request: Request) -> Response:
    query = request.query()
    newest = store.observations.newest(_filter(query), _limit(query), _offset(query))
    return reply(200, [store.ids.shown(each) for each in newest])


def get_observation(store: Store, request: Request, observation_id: str) -> Response:
    return reply(200, store.ids.shown(store.observations.get(store.ids.row(observation_id))))


def delete_observation(store: Store, request: Request, observation_id: str) -> Response:
    store.observations.delete(store.ids.row(observation_id, or_deleted=True))
    return reply(200, {"status": "deleted"})


def search(store: Store, request: Request) -> Response:
    query = request.query()
    found = store.search(required_text(query, "q"), _filter(query), _limit(query))
    return reply(200, [store.ids.shown(each) for each in found])


def stats(store: Store, request: Request) -> Response:
    return reply(200, store.stats())


def timeline(store: Store, request: Request) -> Response:
    query = request.query()
    return reply(200, store.timeline(required_text(query, "project"), _limit(query), _offset(query)))


def _filter(query: dict[str, str]) -> Filter:
    return Filter(*(optional_text(query, name) for name in ("project", "scope", "type")))


def _limit(query: dict[str, str]) -> int:
    return min(whole_number("limit", query.get("limit", str(DEFAULT_LIMIT)), least=1), MAX_LIMIT)


def _offset(query: dict[str, str]) -> int:
    return whole_number("offset", query.get("offset", "0"), least=0)


Handlers = dict[str, Callable[..., Response]]

ROUTES: dict[str, Handlers] = {
    "health": {"GET": health},
    "api/me": {"GET": me},
    "api/sessions": {"POST": create_session},
    "api/sessions/{id}": {"GET": get_session},
    "api/sessions/{id}/end": {"POST": end_session},
    "api/sessions/{id}/reopen": {"POST": reopen_session},
    "api/prompts": {"POST": add_prompt},
    "api/observations": {"GET": list_observations, "POST": save_observation},
    "api/observations/{id}": {"GET": get_observation, "DELETE": delete_observation},
    "api/search": {"GET": search},
    "api/stats": {"GET": stats},
    "api/timeline": {"GET": timeline},
}
