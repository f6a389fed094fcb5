"""Makes the course's links lead to a published copy of the playground, not to a local server."""

import re
from urllib.parse import quote, urlsplit, urlunsplit

from svmscratch._utils.wording import quoted
from svmscratch.errors import InputError

LOCAL_ADDRESS = "http://127.0.0.1:8642/"
# Every tutorial leads up to its scenes with these words, which it keeps on one line.
LOCAL_PHRASE = "With `svmscratch play` running,"
PUBLISHED_PHRASE = "In the playground,"
# This punctuation has a meaning in an address, and none in a Markdown link. The rest is encoded.
PUNCTUATION = "/?:@&=+,;%"


def playground_address(given: str) -> str:
    """The address that a user gave, ready to stand in a Markdown link before a scene's #."""
    try:
        return _tidied(given.strip())
    except ValueError:
        raise InputError(
            "The playground's address must be a whole http:// or https:// address, such as "
            f"https://example.org/course/playground/, but {quoted(given)} is not."
        ) from None


def with_playground(text: str, address: str) -> str:
    """A page whose links to scenes lead to `address`. An address outside a link is left alone."""
    text = text.replace(f"]({LOCAL_ADDRESS}", f"]({address}")
    return text.replace(LOCAL_PHRASE, PUBLISHED_PHRASE)


def _tidied(address: str) -> str:
    """The address encoded, and without its fragment. A ValueError says that it is no address."""
    parts = urlsplit(address)
    has_host = re.fullmatch(r"[\w.:-]+", parts.hostname or "")
    # Reading the port raises a ValueError too, if it is not a number from 0 to 65535.
    if parts.scheme not in ("http", "https") or not has_host or parts.port == 0:
        raise ValueError(address)
    path = parts.path
    if not path.endswith(("/", ".html")):
        path += "/"
    host = quote(parts.netloc, safe=PUNCTUATION + "[]")  # An IPv6 address needs its brackets.
    path = quote(path, safe=PUNCTUATION)
    query = quote(parts.query, safe=PUNCTUATION)
    return urlunsplit((parts.scheme, host, path, query, ""))
