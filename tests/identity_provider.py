"""An OpenID Connect provider on loopback. Authlib checks the client, the redirect URI and PKCE, and signs tokens."""

import threading
from dataclasses import dataclass
from uuid import uuid4

import flask
import httpx2
from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2.rfc6749 import AuthorizationCodeGrant, AuthorizationCodeMixin, ClientMixin
from authlib.oauth2.rfc7636 import CodeChallenge
from authlib.oidc.core import OpenIDCode, UserInfo
from joserfc.jwk import KeySet, RSAKey
from werkzeug.serving import make_server

FORM = '<form method="post"><input name="sub" aria-label="Subject"><button>Authorize</button></form>'


@dataclass
class Client(ClientMixin):
    client_id: str
    secret: str
    redirect_uri: str

    def get_client_id(self):
        return self.client_id

    def get_allowed_scope(self, scope):
        return scope

    def check_redirect_uri(self, redirect_uri):
        return redirect_uri == self.redirect_uri

    def check_client_secret(self, client_secret):
        return client_secret == self.secret

    def check_endpoint_auth_method(self, method, endpoint):
        return method == "client_secret_basic"

    def check_response_type(self, response_type):
        return response_type == "code"

    def check_grant_type(self, grant_type):
        return grant_type == "authorization_code"


class Code(AuthorizationCodeMixin):
    def __init__(self, code, request):
        self.code, self.subject, self._asked = code, request.user, request.payload.data
        self.code_challenge, self.code_challenge_method = (
            self._asked["code_challenge"],
            self._asked["code_challenge_method"],
        )

    def get_redirect_uri(self):
        return self._asked["redirect_uri"]

    def get_scope(self):
        return self._asked["scope"]

    get_nonce = get_auth_time = get_acr = get_amr = staticmethod(lambda: None)


class IdentityProvider:
    """Like several real ones, it puts groups only into the token, and names only into the user's information."""

    def __init__(self):
        self._clients, self._people, self._tokens = {}, {}, {}
        self._server = make_server("127.0.0.1", 0, app := flask.Flask(__name__), threaded=True)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self._route(app)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()

    def register(self, redirect_uri):
        """The settings of a client that may return to this address alone."""
        client = Client(uuid4().hex, uuid4().hex, redirect_uri)
        self._clients[client.client_id] = client
        return {"protocol": "oidc", "issuer": self.url, "client_id": client.client_id, "client_secret": client.secret}

    def knows(self, subject, **claims):
        self._people[subject] = {"sub": subject, **claims}

    def authorize(self, url, sub):
        """Where it sends the browser once its form has been filled in. Without a subject, the person has declined."""
        return httpx2.post(url, data={"sub": sub}, trust_env=False, verify=False).headers["Location"]

    def _route(self, app):
        codes, people, keys, url = {}, self._people, KeySet([RSAKey.generate_key(2048, auto_kid=True)]), self.url

        class Grant(AuthorizationCodeGrant):
            def save_authorization_code(self, code, request):
                codes[code] = Code(code, request)

            def query_authorization_code(self, code, client):
                return codes.get(code)

            def delete_authorization_code(self, authorization_code):
                del codes[authorization_code.code]

            def authenticate_user(self, authorization_code):
                return authorization_code.subject

        class Token(OpenIDCode):
            def get_client_claims(self, client):
                return {"iss": url, "aud": [client.client_id]}

            def generate_user_info(self, user, scope, claims):
                return UserInfo({key: value for key, value in people[user].items() if key in ("sub", "groups")})

        server = AuthorizationServer(
            app, self._clients.get, lambda token, request: self._tokens.update({token["access_token"]: request.user})
        )
        server.resolve_jwks = lambda: keys
        server.register_grant(Grant, [CodeChallenge(), Token()])

        @app.get("/.well-known/openid-configuration")
        def discovery():
            endpoints = {f"{name}_endpoint": f"{url}/{name}" for name in ("authorization", "token", "userinfo")}
            methods = {"token_endpoint_auth_methods_supported": ["client_secret_basic"]}
            return {"issuer": url, "jwks_uri": f"{url}/keys", **endpoints, **methods}

        @app.route("/authorization", methods=["GET", "POST"])
        def authorization():
            if flask.request.method == "GET":
                return FORM
            grant = server.get_consent_grant(end_user=(subject := flask.request.form["sub"] or None))
            return server.create_authorization_response(grant=grant, grant_user=subject)

        @app.get("/userinfo")
        def userinfo():
            claims = people[self._tokens[flask.request.authorization.token]]
            return {key: value for key, value in claims.items() if key != "groups"}

        app.post("/token")(server.create_token_response)
