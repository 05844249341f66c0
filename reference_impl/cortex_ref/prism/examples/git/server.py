"""Read-only git tools for the repositories under GIT_WORKSPACE."""

import os
from pathlib import Path
from typing import Annotated

import anyio
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

Repository = Annotated[str, Field(description="The repository's folder, within the workspace")]

server = MCPServer("git-server", version="1.0.0")
read_only = server.tool(annotations=ToolAnnotations(read_only_hint=True), structured_output=False)


@read_only
async def git_status(path: Repository = ".") -> str:
    """Show the branch and the state of the working tree."""
    return await git(path, "status", "--short", "--branch")


@read_only
async def git_log(
    path: Repository = ".",
    maxCount: Annotated[int, Field(ge=1, le=1000, description="How many commits")] = 10,
) -> str:
    """Show the latest commits."""
    return await git(path, "log", f"--max-count={maxCount}", "--date=short", "--format=%h %ad %an: %s")


@read_only
async def git_diff(path: Repository = ".") -> str:
    """Show the changes that are not yet staged."""
    return await git(path, "diff", "--no-ext-diff", "--no-textconv")


async def git(path: str, command: str, *options: str) -> str:
    if command not in os.environ.get("GIT_ALLOWED_COMMANDS", "").split(","):
        raise ToolError(f"`{command}` is not in GIT_ALLOWED_COMMANDS")
    if not os.path.isabs(workspace := os.environ.get("GIT_WORKSPACE", "")):
        raise ToolError("Set GIT_WORKSPACE to the absolute path of the folder that holds the repositories")
    folder = Path(workspace, path)
    if not os.path.isdir(folder) or not folder.resolve().is_relative_to(Path(workspace).resolve()):
        raise ToolError(f"Repository not found at path: {path}")
    argv = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", command, *options]
    done = await anyio.run_process(argv, cwd=folder, check=False)
    if b"not a git repository" in done.stderr and (folder / ".git").is_file():
        raise ToolError("For a linked worktree or submodule, GIT_WORKSPACE must hold the main repository too")
    if done.returncode:
        raise ToolError(done.stderr.decode(errors="replace").strip())
    return done.stdout.decode(errors="replace")


if __name__ == "__main__":
    server.run()
