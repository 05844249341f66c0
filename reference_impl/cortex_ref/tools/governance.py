"""The tools that read rules and skills. All but the first exist only in server mode."""

from cortex_ref.memory import Store
from cortex_ref.memory.fields import Record, required_text
from cortex_ref.memory.observations import Filter
from cortex_ref.memory.search import words_of
from cortex_ref.tools.declare import ANY_PROJECT, ONE_PROJECT, ToolContext, text, tool
from cortex_ref.tools.reading import preview
from cortex_ref.tools.search import LIMIT, QUERY, matches


def _rules(store: Store, project: str, topic: str = "") -> list[Record]:
    fields = ("id", "title", "content", "project", "scope", "topic_key")
    return [store.ids.shown({name: rule[name] for name in fields}) for rule in store.rules.of(project, topic)]


def _project_context(store: Store, project: str) -> Record:
    rules, skills = _rules(store, project), store.skills.of(project)
    lines = [
        *(["Follow these rules:"] if rules else []),
        *(f"- {rule['title']}: {rule['content']}" for rule in rules),
        *(["Read a skill with cortex_get_skill when it fits the task:"] if skills else []),
        *(f"- {skill['key']}: {skill['description']}" for skill in skills),
    ]
    return {"project": project, "rules": rules, "system_prompt": "\n".join(lines), "skills": skills}


@tool("reads", project=ANY_PROJECT, topic=text("Only rules whose title or topic key holds this."))
def get_rules(setting: ToolContext, given: Record) -> Record:
    """List the standing rules of a project, with the personal ones."""
    return {"rules": _rules(setting.store, given.get("project", ""), given.get("topic", ""))}


@tool("reads", project=ONE_PROJECT)
def get_project_context(setting: ToolContext, given: Record) -> Record:
    """Get a project's rules and skills, and a system prompt made of them."""
    return _project_context(setting.store, given["project"])


@tool("reads", project=ONE_PROJECT)
def list_skills(setting: ToolContext, given: Record) -> Record:
    """List the skills of a project, with those for every project."""
    return {"skills": setting.store.skills.of(given["project"])}


@tool("reads", key=text("The skill's key, from cortex_list_skills.", required=True), project=ONE_PROJECT)
def get_skill(setting: ToolContext, given: Record) -> Record:
    """Read one skill in full."""
    return setting.store.skills.get(given["key"], given["project"])


@tool("reads", query=QUERY, project=ANY_PROJECT, limit=LIMIT)
def resolve_query(setting: ToolContext, given: Record) -> Record:
    """Answer a question in one call: the project's rules and skills, and the memories that match."""
    store, query, project = setting.store, required_text(given, "query"), given.get("project", "")
    found, matched = matches(store, query, Filter(project), given["limit"])
    return {
        "mode": store.mode,
        "database": "sqlite",
        "query": query,
        "project": project,
        "project_context": _project_context(store, project),
        "matched": matched,
        "total_matches": len(found),
        "observations": [preview(store, each, words_of(query)) for each in found],
    }
