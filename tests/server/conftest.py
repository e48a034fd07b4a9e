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
