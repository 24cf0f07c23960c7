"""The `[page]` table of the configuration."""

from ipaddress import ip_address
from typing import Annotated

from msgspec import Meta, Struct

from gaitway.events import doc

PORT = 8480


class PageSettings(Struct, frozen=True, kw_only=True):
    """The live page. Without this table there is none. Its files are looked for as the broker's are."""

    host: Annotated[str, doc("The address to listen on. Any but loopback needs `token_file`.")] = "127.0.0.1"
    port: Annotated[int, Meta(ge=1, le=65535), doc("The port to listen on.")] = PORT
    token_file: Annotated[str | None, doc("Holds the token that viewers must give: 16 characters or more.")] = None
    cert_file: Annotated[str | None, doc("A certificate, to serve the page over HTTPS.")] = None
    key_file: Annotated[str | None, doc("Its private key, unless `cert_file` holds that too.")] = None

    def __post_init__(self) -> None:
        if not (self.token_file or is_loopback(self.host)):
            raise ValueError(f"the page needs `token_file` to listen on `{self.host}`")
        if self.key_file and not self.cert_file:
            raise ValueError("the page's `key_file` needs `cert_file`")


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
