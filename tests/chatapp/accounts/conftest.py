import pytest
from django.core import mail

from chatapp.accounts.mail import _sender


@pytest.fixture
def sent_mail(settings, transactional_db):
    settings.MAILERS = {"default": {"BACKEND": "django.core.mail.backends.locmem.EmailBackend"}}
    settings.PUBLIC_URL = "https://chat.example.com"

    def sent_mail():
        _sender.submit(lambda: None).result()
        return [(*message.to, message.body.split("https://chat.example.com")[1].split()[0]) for message in mail.outbox]

    return sent_mail
