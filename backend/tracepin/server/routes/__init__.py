"""One module for each group of routes.

To add a group, write a module here that defines `router = APIRouter(prefix=..., tags=[...])`, and
name it in `GROUPS`. It is served under `/api`, behind the guard and the key. In a route:

- take `server: TheServer` (`server/context.py`) for the App, the queue and the allowed folders;
- derive a body from `Body`, which refuses unknown fields, and annotate the reply's model;
- raise the errors of `domain/errors.py`;
- write a plain `def`, which runs in a thread. Work that loads an engine goes through the bounded
  queue instead: `async def`, with `await server.queue.run(work)`;
- turn a folder that a client names into a path only with `server.folders.claim`.
"""

GROUPS = [
    "traces",
    "analyses",
    "findings",
    "comparisons",
    "demo",
    "codebases",
    "indexes",
    "knowledge",
    "skills",
    "setup",
]
