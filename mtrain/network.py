"""Finding out quickly whether the Hugging Face hub answers.

If it does not, its libraries are used in their offline modes. By themselves they wait for minutes
on a hub that is silent, and `datasets` reports one that is down as a missing file.
"""

from queue import Empty, SimpleQueue
from threading import Thread

ANSWER_SECONDS = 7  # the hub counts as unreachable if its first answer takes longer


def why_unreachable(hub: str, path: str) -> str | None:
    """Ask the hub for one file's header. None if it answers, even with a refusal."""
    from huggingface_hub import get_session

    hub, causes = hub.rstrip("/"), SimpleQueue[str | None]()

    def ask() -> None:
        try:
            status = get_session().head(f"{hub}/{path}", timeout=2 * ANSWER_SECONDS).status_code
            is_down = status >= 500 or status == 429  # too many requests
            causes.put(f"{hub} answers with the error {status}" if is_down else None)
        except Exception as error:  # the library's HTTP client differs between its versions
            causes.put(f"{hub} cannot be reached ({str(error) or type(error).__name__})")

    Thread(target=ask, daemon=True).start()  # a request's timeout does not cover the DNS lookup
    try:
        return causes.get(timeout=ANSWER_SECONDS)
    except Empty:
        return f"{hub} did not answer in {ANSWER_SECONDS} seconds"
