import openai
import pytest

from tests.server.socket_client import Client


@pytest.fixture
def connect():
    clients = []

    def connect(person, conversation=None, **options):
        clients.append(Client(person, conversation, **options))
        return clients[-1]

    yield connect
    for client in clients:
        client.socket.close()


@pytest.fixture
def sdk():
    """OpenAI's own client, with a new key of this person's."""
    clients = []

    def sdk(person, key=None):
        http = openai.DefaultHttpxClient(trust_env=False, verify=False)
        clients.append(
            openai.OpenAI(base_url=f"{person.site.url}/v1", api_key=key or person.new_key(), http_client=http)
        )
        return clients[-1]

    yield sdk
    for client in clients:
        client.close()
