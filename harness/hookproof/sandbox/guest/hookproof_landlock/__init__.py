"""What runs in a `landlock` sandbox, beside the init process. It imports only the standard library.

The supervisor forks the init process, and confines it and all that it starts:

- `rules` (Landlock) decides which files can be opened.
- `syscall_filter` (seccomp) refuses what Landlock cannot judge, or hands it to the supervisor.
- There the `broker` makes socket and metadata calls on the caller's behalf, after checking them.
- The `tracer` applies `rewrites`: signals stay inside, and hidden paths such as /tmp lead to private ones.
"""
