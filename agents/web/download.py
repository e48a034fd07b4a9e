"""One GET, to public addresses only."""

import asyncio
from socket import socket

import aiohttp
from yarl import URL

from agents.tool import ToolError
from agents.web.public import is_public
from agents.web.reading import Resource

MAX_BYTES = 10 * 1024 * 1024
MAX_REDIRECTS = 10
CONNECT_TIMEOUT = 10

_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Parley)", "Accept": "text/html, text/*;q=0.9, */*;q=0.5"}


async def download(address: str) -> Resource:
    """Raises `ToolError` with the reason. No proxy, cookie or credential of the server's is used."""
    refused = False

    def public_socket(target: aiohttp.AddrInfoType) -> socket:
        """Every connection begins here, after every lookup and redirect, so no name can change its address later."""
        nonlocal refused
        family, kind, protocol, _, (host, *_) = target
        if not is_public(host):
            refused = True
            raise PermissionError
        return socket(family, kind, protocol)

    connector = aiohttp.TCPConnector(socket_factory=public_socket, resolver=aiohttp.ThreadedResolver())
    timeout = aiohttp.ClientTimeout(sock_connect=CONNECT_TIMEOUT)
    try:
        async with (
            aiohttp.ClientSession(connector=connector, headers=_HEADERS, timeout=timeout) as session,
            session.get(_url(address), max_redirects=MAX_REDIRECTS + 1) as response,
        ):
            return await _read(response)
    except aiohttp.TooManyRedirects:
        raise ToolError(f"This address redirects more than {MAX_REDIRECTS} times.") from None
    except aiohttp.InvalidURL, aiohttp.NonHttpUrlClientError, ValueError:
        raise ToolError("This is not a valid http or https address, or it redirects to one that is not.") from None
    except aiohttp.ClientSSLError:
        raise ToolError("The site's certificate or encryption is not valid.") from None
    except (aiohttp.ClientError, OSError) as error:
        # Whether a name exists on the private network is not told either.
        if refused or isinstance(error, aiohttp.ClientConnectorDNSError):
            raise ToolError("This address, or one that it redirects to, is not on the public internet.") from None
        raise ToolError("The site could not be reached, or its answer broke off.") from None


def _url(address: str) -> URL:
    address = address.strip()
    return URL(address if "://" in address else f"https://{address}")


async def _read(response: aiohttp.ClientResponse) -> Resource:
    if response.status >= 300:
        raise ToolError(f"The site answered with HTTP {response.status}.")
    too_large = ToolError(f"This is larger than {MAX_BYTES >> 20} MB.")
    if (response.content_length or 0) > MAX_BYTES:
        raise too_large
    try:
        await response.content.readexactly(MAX_BYTES + 1)  # Counted after decompression.
    except asyncio.IncompleteReadError as whole:
        if not whole.partial:
            raise ToolError("The site sent nothing.") from None
        return Resource(whole.partial, response.content_type, response.charset or "", str(response.url))
    raise too_large
