"""Microsoft Entra ID on loopback, over TLS: client credentials, the device code flow and refresh tokens."""

import base64
import json
import ssl
import time
from uuid import uuid4

import trustme
from aiohttp import web

from tests.loopback import Loopback

SECRET = "the-client-secret"


class Entra(Loopback):
    def __init__(self, folder):
        authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(tls)
        self.certificate = str(folder / "ca.pem")
        authority.cert_pem.write_to_path(self.certificate)
        routes = [web.get("/{tenant}/v2.0/.well-known/openid-configuration", self._discover)]
        routes += [web.post("/{tenant}/oauth2/v2.0/token", self._token), web.post("/{tenant}/devicecode", self._code)]
        super().__init__(routes, tls)

    def reset(self):
        self.settings = {"authority": self.origin, "tenant_id": "contoso", "client_id": str(uuid4())}
        self.asked, self.codes, self.lifetime, self.revoked = [], {}, 3600, False

    def sign_in(self, code, person):
        """What a person does at Microsoft's page."""
        assert code in self.codes
        self.codes[code] = person

    async def _discover(self, request):
        if request.match_info["tenant"] != "contoso":
            return _refuse("invalid_tenant", "AADSTS90002: Tenant not found.")
        root = f"{self.origin}/contoso"
        endpoints = {
            "authorization": "oauth2/v2.0/authorize",
            "token": "oauth2/v2.0/token",
            "device_authorization": "devicecode",
        }
        return web.json_response(
            {"issuer": f"{root}/v2.0"} | {f"{k}_endpoint": f"{root}/{v}" for k, v in endpoints.items()}
        )

    async def _code(self, request):
        self.asked.append(dict(await request.post()))
        self.codes[code := uuid4().hex[:9].upper()] = None
        link = "https://microsoft.com/devicelogin"
        return web.json_response(
            {"user_code": code, "device_code": code[::-1], "verification_uri": link, "expires_in": 900}
        )

    async def _token(self, request):
        self.asked.append(form := dict(await request.post()))
        if form["grant_type"] == "client_credentials":
            if form.get("client_secret") != SECRET:
                return _refuse("invalid_client", "AADSTS7000215: Invalid client secret provided.")
            return web.json_response({"access_token": f"app-token for {form['scope']}", "expires_in": self.lifetime})
        if form["grant_type"] == "refresh_token":
            if self.revoked:
                return _refuse("invalid_grant", "AADSTS50173: The grant was revoked.")
            person = form["refresh_token"].removeprefix("refresh-")
        elif not (person := self.codes[form["device_code"][::-1]]):
            return _refuse("authorization_pending", "AADSTS70016: Authorization is pending.")
        claims = {"aud": form["client_id"], "sub": person, "oid": person, "exp": time.time() + 3600, "iat": time.time()}
        return web.json_response(
            {
                "access_token": f"token-of-{person}",
                "refresh_token": f"refresh-{person}",
                "expires_in": self.lifetime,
                "scope": "https://api.powerplatform.com/.default",
                "id_token": f"e30.{_encoded(claims | {'preferred_username': person})}.",
                "client_info": _encoded({"uid": person, "utid": "contoso"}),
            }
        )


def _encoded(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


def _refuse(error, description):
    return web.json_response({"error": error, "error_description": description}, status=400)
