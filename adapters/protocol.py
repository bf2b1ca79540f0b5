"""An adapter's side of the protocol. Each request runs in a fork, which may crash or hang."""

import json
import os
import resource
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, TextIO

Json = dict[str, Any]
# Takes keys for the reply, which count even if the fork then dies: `tell(step=3)`.
Tell = Callable[..., None]
Handler = Callable[[Json, Tell], Json]

PROTOCOL = 1
CPU_SECONDS = 20
SECONDS = 90
MEMORY_BYTES = 8 << 30
LAST_WORDS = 2000


class UnansweredError(Exception):
    """Ends a request with this reply."""

    def __init__(self, outcome: str, **reply: Any) -> None:
        self.reply = {"outcome": outcome, **reply}


def refused(reason: str, message: str = "") -> UnansweredError:
    """`reason` is counted, so it holds nothing of the case."""
    return UnansweredError("refused", reason=reason, message=message)


def inexpressible(reason: str, message: str = "") -> UnansweredError:
    return UnansweredError("inexpressible", reason=reason, message=message)


def _answer(handler: Handler, request: Json, pipe: TextIO, log: int) -> NoReturn:
    def tell(**reply: Any) -> None:
        print(json.dumps(reply), file=pipe, flush=True)

    try:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log, stream.fileno())
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS + 1))
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        signal.alarm(SECONDS)
        tell(**{"outcome": "done", **handler(request, tell)})
    except UnansweredError as end:
        tell(**end.reply)
    except Exception:
        tell(outcome="error", where="adapter", message=traceback.format_exc())
    finally:
        os._exit(0)


def _isolated(handler: Handler, request: Json) -> Json:
    reading, writing = os.pipe()
    with tempfile.TemporaryFile() as log:
        if (child := os.fork()) == 0:
            _answer(handler, request, os.fdopen(writing, "w"), log.fileno())
        os.close(writing)
        reply: Json = {}
        with os.fdopen(reading) as pipe:
            for line in pipe:
                reply |= json.loads(line) if line.endswith("\n") else {}
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if "outcome" in reply:
            return reply
        if -status in (signal.SIGXCPU, signal.SIGALRM):
            return reply | {"outcome": "hang", "message": f"no end in {CPU_SECONDS} s"}
        log.seek(0)
        how = signal.strsignal(-status) if status < 0 else f"exit {status}"
        said = log.read()[:LAST_WORDS].decode(errors="replace")
        return reply | {"outcome": "crash", "message": f"{how}\n{said}".strip()}


def serve(hello: Json, handlers: Mapping[str, Handler]) -> None:
    """Until the input ends. No thread may have been started."""
    # What the compiler prints must not pass for a reply.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    for line in sys.stdin:
        request = json.loads(line)
        if request["request"] == "hello":
            reply = {"outcome": "done", "protocol": PROTOCOL, "requests": [*handlers], **hello}
        else:
            reply = _isolated(handlers[request["request"]], request)
        print(json.dumps({"id": request["id"], **reply}), file=replies, flush=True)
