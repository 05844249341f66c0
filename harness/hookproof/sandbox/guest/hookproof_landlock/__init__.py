"""What runs inside a `landlock` sandbox before and beside the warden. It imports only the standard library.

The supervisor forks the warden, and confines it and all that it starts:

- `rules` (Landlock) decides which files can be opened.
- `syscall_filter` (seccomp) refuses what Landlock cannot judge, or hands it to the supervisor.
- There the `broker` makes socket and metadata calls on the caller's behalf, after checking them.
- The `tracer` keeps signals inside, and leads hidden paths such as /tmp to the sandbox's own.
"""
